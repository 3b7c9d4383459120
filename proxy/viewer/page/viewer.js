// The viewer's page: it keeps a stream open, draws it, and says how things stand.

import { watchKeyboard } from "./keyboard.js";
import { watchPointer } from "./pointer.js";
import { admit } from "./session.js";

/**
 * @typedef {{live: boolean, state: string, workspace: string, generation: number, width: number, height: number}} Status
 * @typedef {{type: string, x?: number, y?: number, button?: number, deltaX?: number, deltaY?: number, key?: string, text?: string}} Input
 * @typedef {(input: Input) => void} Send
 */

const retryDelay = 1000;

const notices = {
  connecting: ["Connecting…", "", ""],
  live: ["", "", ""],
  restarting: ["The app is restarting…", "The picture comes back by itself.", ""],
  stopping: ["The app is stopping…", "", ""],
  stopped: ["The app is stopped", "The picture comes back when it starts. Run this in its folder:", "berth up"],
  failed: ["The app has failed", "The picture comes back when it starts. To learn why, run this in its folder:", "berth apps diagnose"],
  disconnected: ["The server does not answer", "This page keeps trying. If the server was stopped, this starts it:", "berth serve --detach"],
  refused: ["This link no longer works", "A link works once, within 30 seconds, and its access can end. For a new one, run this in the app's folder:", "berth desktop view APP"],
};

/** @type {Record<string, keyof typeof notices>} */
const noticeOfState = { Stopping: "stopping", Stopped: "stopped", Completed: "stopped", Failed: "failed" };

/** @param {string} selector */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
const field = /** @type {HTMLTextAreaElement} */ (element("textarea"));
const surface = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * The stream, while its picture shows. Input carries the generation of that
 * picture, so the server can drop what was aimed at an earlier launch.
 * @type {{socket: WebSocket, generation: number} | undefined}
 */
let shown;

/** @type {Send} */
function send(input) {
  shown?.socket.send(JSON.stringify({ ...input, generation: shown.generation }));
}

/** @param {keyof typeof notices} state */
function announce(state) {
  shown = undefined;
  document.body.dataset.state = element("#badge").textContent = state;
  [element("h1").textContent, element("p").textContent, element("pre").textContent] = notices[state];
}

/** @param {ArrayBuffer} frame */
function decode(frame) {
  const numbers = new DataView(frame);
  const patches = [];
  for (let at = 0; at < frame.byteLength; ) {
    const [x, y, length] = [0, 4, 8].map((offset) => numbers.getUint32(at + offset));
    const png = new Blob([new Uint8Array(frame, at + 12, length)], { type: "image/png" });
    patches.push(createImageBitmap(png).then((image) => ({ x, y, image })));
    at += 12 + length;
  }
  return Promise.all(patches);
}

/**
 * Shows a stream until it closes.
 * @param {string} secret
 */
async function watch(secret) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/stream${location.search}`, ["berth-viewer", secret]);
  socket.binaryType = "arraybuffer";
  /** @type {Status} */
  let status;

  /** @param {string | ArrayBuffer} message */
  async function receive(message) {
    if (typeof message === "string") {
      status = JSON.parse(message);
      element("#workspace").textContent = status.workspace;
      announce(status.live ? "connecting" : (noticeOfState[status.state] ?? "restarting"));
      return;
    }
    const patches = await decode(message);
    if (!shown) {
      [canvas.width, canvas.height] = [status.width, status.height];
      announce("live");
      shown = { socket, generation: status.generation };
    }
    for (const { x, y, image } of patches) {
      surface.drawImage(image, x, y);
      image.close();
    }
    // A hidden page gets no animation frames, and so asks for no more pictures.
    requestAnimationFrame(() => socket.send(JSON.stringify({ type: "drawn" })));
  }

  let received = Promise.resolve();
  socket.onmessage = ({ data }) => (received = received.then(() => receive(data)).catch(() => socket.close()));
  await new Promise((resolve) => (socket.onclose = resolve));
  await received;
}

async function stayConnected() {
  for (announce("connecting"); ; await new Promise((resolve) => setTimeout(resolve, retryDelay))) {
    try {
      const secret = await admit();
      if (!secret) return announce("refused");
      await watch(secret);
      announce("connecting");
    } catch {
      announce("disconnected");
    }
  }
}

const application = new URLSearchParams(location.search).get("application") ?? "";
element("#application").textContent = application;
document.title = `${application} · berth`;

const keyboard = watchKeyboard(field, send);
watchPointer(canvas, send, keyboard);
element("button").onclick = () => field.focus();
// A frame must not take the keys from the page around it.
if (window === top && matchMedia("(pointer: fine)").matches) field.focus();
// A new link that is pasted over this page differs only in its fragment.
addEventListener("hashchange", () => location.reload());
stayConnected();
