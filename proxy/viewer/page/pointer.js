// Sends the mouse, the wheel and touches, in the display's own pixels.

/** @typedef {{x: number, y: number}} Point */

// The bit of MouseEvent.buttons for the left, the middle and the right button.
const buttonBits = [1, 4, 2];
const [left, right] = [0, 2];
// One notch of a wheel, for each WheelEvent.deltaMode: pixels, lines and pages.
const notchSizes = [100, 3, 0.1];
// A finger scrolls a notch in this many pixels, strays this far in a tap, and holds after this many milliseconds.
const [swipeNotch, tapSlack, holdDelay] = [30, 10, 500];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./viewer.js").Send} send
 * @param {import("./keyboard.js").Keyboard} keyboard
 */
export function watchPointer(canvas, send, keyboard) {
  let buttons = 0;
  // The part of a notch that has not been sent.
  const turned = { x: 0, y: 0 };
  /** @type {{start: PointerEvent, last: PointerEvent, gesture?: "swipe" | "drag"} | undefined} */
  let touch;

  /** @param {MouseEvent} event */
  function pointOf(event) {
    const box = canvas.getBoundingClientRect();
    return {
      x: Math.floor(((event.clientX - box.left) * canvas.width) / box.width),
      y: Math.floor(((event.clientY - box.top) * canvas.height) / box.height),
    };
  }

  /** @type {(at: Point, down: number) => void} */
  function point(at, down) {
    if (down === buttons) send({ type: "move", ...at });
    for (const [button, bit] of buttonBits.entries()) {
      if ((down ^ buttons) & bit) send({ type: down & bit ? "buttonDown" : "buttonUp", button, ...at });
    }
    buttons = down;
  }

  /** @type {(at: Point, x: number, y: number) => void} */
  function turn(at, x, y) {
    const [deltaX, deltaY] = [Math.trunc((turned.x += x)), Math.trunc((turned.y += y))];
    turned.x -= deltaX;
    turned.y -= deltaY;
    if (deltaX || deltaY) send({ type: "wheel", deltaX, deltaY, ...at });
  }

  function letGo() {
    if (buttons) send({ type: "release" });
    [buttons, touch] = [0, undefined];
  }

  /** @param {PointerEvent} event */
  function onMouse(event) {
    const pressed = event.type === "pointerdown";
    if (pressed) {
      keyboard.focus();
      canvas.setPointerCapture(event.pointerId);
    }
    if (pressed || buttons) keyboard.matchModifiers(event);
    // A drag that began elsewhere is no press.
    point(pointOf(event), pressed || buttons ? event.buttons : 0);
  }

  /**
   * A tap clicks and a swipe scrolls. A finger that is held drags, or else right-clicks.
   * @param {PointerEvent} event
   */
  function onTouch(event) {
    if (!event.isPrimary) return letGo(); // A pinch is the browser's.
    if (event.type === "pointerdown") touch = { start: event, last: event };
    if (!touch) return;
    keyboard.matchModifiers(event);
    const { start, last } = touch;
    const wasHeld = event.timeStamp - start.timeStamp > holdDelay;
    if (!touch.gesture && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > tapSlack) {
      touch.gesture = wasHeld ? "drag" : "swipe";
      if (wasHeld) point(pointOf(start), buttonBits[left]);
    }
    if (touch.gesture === "swipe") {
      turn(pointOf(start), (last.clientX - event.clientX) / swipeNotch, (last.clientY - event.clientY) / swipeNotch);
      touch.last = event;
    } else if (touch.gesture === "drag") {
      point(pointOf(event), event.type === "pointerup" ? 0 : buttonBits[left]);
    } else if (event.type === "pointerup") {
      point(pointOf(start), buttonBits[wasHeld ? right : left]);
      point(pointOf(start), 0);
    }
  }

  for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup"])) {
    canvas.addEventListener(type, (event) => (event.pointerType === "touch" ? onTouch : onMouse)(event));
  }
  canvas.addEventListener("pointercancel", letGo);
  addEventListener("blur", letGo);
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    keyboard.matchModifiers(event);
    const size = notchSizes[event.deltaMode];
    turn(pointOf(event), event.deltaX / size, event.deltaY / size);
  }, { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  // A press on anything that takes no focus would take it from the text field.
  canvas.parentElement?.addEventListener("mousedown", (event) => {
    if (event.target === canvas || event.target === canvas.parentElement) event.preventDefault();
  });
}
