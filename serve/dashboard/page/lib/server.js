// The page's line to the server: its session, its calls and its one socket.

import { Cell, succession, watch } from "./cell.js";
/** @import {Fault, Items, Results} from "./types.js" */

const storageKey = "session";
const retryPause = 1000;

export const connection = new Cell(/** @type {"connecting" | "live" | "lost" | "refused"} */ ("connecting"));

export class Failure extends Error {
  /** @param {Fault} fault */
  constructor({ code, message, hint, details }) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.details = details;
  }
}

/** @param {unknown} error */
export function asFailure(error) {
  return error instanceof Failure ? error : new Failure({ code: "unavailable", message: "the server cannot be reached" });
}

/**
 * @param {string} path
 * @param {RequestInit} init
 */
async function post(path, init) {
  const reply = await (await fetch(path, { ...init, method: "POST", credentials: "omit" })).json();
  if (reply.error) throw new Failure(reply.error);
  return reply;
}

/**
 * Trades a ticket for a session. If it is spent, the tab may have one already.
 * @param {string} ticket
 */
export async function redeem(ticket) {
  const reply = await post("/api/session", { headers: { "X-Agent-Up-Ticket": ticket } }).catch(() => null);
  if (reply) sessionStorage.setItem(storageKey, reply.session);
}

/**
 * Calls a command that answers soon.
 * @template {keyof Results} N
 * @param {N} name
 * @param {object} [args]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Results[N]>}
 */
export async function call(name, args = {}, signal) {
  const headers = { "X-Berth-Session": sessionStorage.getItem(storageKey) ?? "" };
  // The signal does not reach fetch, whose abort would cost the connection.
  const reply = await post(`/api/command/${name}`, { headers, body: JSON.stringify(args) });
  signal?.throwIfAborted();
  return reply.data;
}

/** @typedef {{id: number, item?: unknown, progress?: string, data?: unknown, error?: Fault}} Reply */

/** @type {WebSocket | undefined} */
let socket;
/** @type {Map<number, (reply: Reply) => void>} */
const underWay = new Map();
let lastID = 0;

/** Keeps the socket open, for as long as the session is good. */
export async function connect() {
  while (sessionStorage.getItem(storageKey)) {
    try {
      // A socket that fails does not say whether the session or the server is gone.
      await call("get_server_status");
      await holdSocket();
    } catch (error) {
      if (asFailure(error).code === "forbidden") break;
      connection.set("lost");
    }
    await new Promise((resolve) => setTimeout(resolve, retryPause));
  }
  sessionStorage.removeItem(storageKey);
  connection.set("refused");
}

function holdSocket() {
  return new Promise((closed) => {
    socket = new WebSocket(`ws://${location.host}/api/stream`, ["berth", sessionStorage.getItem(storageKey) ?? ""]);
    socket.onopen = () => connection.set("live");
    socket.onmessage = ({ data }) => {
      const reply = /** @type {Reply} */ (JSON.parse(data));
      underWay.get(reply.id)?.(reply);
    };
    socket.onclose = () => {
      connection.set("lost");
      const error = { code: "unavailable", message: "the server went away before it answered", hint: "the timeline will show the outcome" };
      for (const [id, hear] of underWay) hear({ id, error });
      closed(undefined);
    };
  });
}

/**
 * @param {{name: string, args: object, follow?: boolean}} request
 * @param {(reply: Reply) => void} hear is given each reply but the last
 * @param {AbortSignal} [signal]
 * @returns {Promise<unknown>}
 */
function converse(request, hear, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    if (connection.value !== "live") throw asFailure(undefined);
    const id = ++lastID;
    const cancel = () => {
      if (underWay.delete(id) && connection.value === "live") socket?.send(JSON.stringify({ id, cancel: true }));
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", cancel);
    underWay.set(id, (reply) => {
      if (reply.item || reply.progress) return hear(reply);
      underWay.delete(id);
      signal?.removeEventListener("abort", cancel);
      if (reply.error) reject(new Failure(reply.error));
      else resolve(reply.data);
    });
    socket?.send(JSON.stringify({ id, ...request }));
  });
}

/**
 * Calls a command that may take long, without holding one of the browser's connections.
 * @template {keyof Results} N
 * @param {N} name
 * @param {object} args
 * @param {{signal?: AbortSignal, onProgress?: (progress: string) => void}} [options]
 */
export function run(name, args, { signal, onProgress } = {}) {
  return /** @type {Promise<Results[N]>} */ (converse({ name, args }, (reply) => onProgress?.(reply.progress ?? ""), signal));
}

/**
 * @template {keyof Items} N
 * @param {N} name
 * @param {object} args
 * @param {AbortSignal} signal
 * @param {(item: Items[N]) => void} take
 */
export function follow(name, args, signal, take) {
  return converse({ name, args, follow: true }, (reply) => take(/** @type {Items[N]} */ (reply.item)), signal);
}

/**
 * Runs work again and again, with a pause after each run, while the page is
 * connected. The signal that work gets also ends when it is not.
 * @param {AbortSignal} signal
 * @param {number} milliseconds
 * @param {(signal: AbortSignal) => Promise<unknown>} work
 * @param {(failure: Failure) => void} onFailure
 */
export function repeat(signal, milliseconds, work, onFailure) {
  const next = succession(signal);
  watch(signal, [connection], async () => {
    const running = next();
    while (connection.value === "live" && !running.aborted) {
      await work(running).catch((error) => {
        // A failure of the connection has its own banner.
        if (error instanceof Failure && !running.aborted) onFailure(error);
        else if (!running.aborted) console.warn(error);
      });
      await new Promise((resolve) => setTimeout(resolve, milliseconds));
    }
  });
}
