// Sends keys as they go down and up. What an input method composes, or the
// clipboard holds, arrives in a text field and is sent as text.

/** @typedef {{focus(): void, matchModifiers(event: KeyboardEvent | MouseEvent): void}} Keyboard */

// The browser has applied these to the keys that follow, or they start a composition.
const unsent = ["Shift", "Control", "Alt", "Meta", "AltGraph", "CapsLock", "NumLock", "Dead", "Process", "Unidentified"];
// Long text goes in pieces, which keeps a message small and lets other callers have a turn.
const pieces = /.{1,1000}/gsu;
const apple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/**
 * @param {HTMLTextAreaElement} field
 * @param {import("./viewer.js").Send} send
 * @returns {Keyboard}
 */
export function watchKeyboard(field, send) {
  /**
   * What was sent for each key that is down, which may have another name by the time it comes up.
   * @type {Map<string, string>}
   */
  const held = new Map();
  // After a copy in the app, a paste is meant for the app's own clipboard.
  let copiedInApp = false;

  /** @type {(place: string, key: string) => void} */
  function press(place, key) {
    held.set(place, key);
    send({ type: "keyDown", key });
  }

  /** @param {string} place */
  function lift(place) {
    const key = held.get(place);
    if (held.delete(place)) send({ type: "keyUp", key });
  }

  function liftAll() {
    for (const place of held.keys()) lift(place);
  }

  /** @param {KeyboardEvent | MouseEvent} event */
  function matchModifiers(event) {
    // AltGr, and Option on a Mac, only choose a character.
    const choosing = event.getModifierState("AltGraph") || (apple && event.altKey && "key" in event && event.key.length === 1);
    const wanted = { Shift: event.shiftKey, Control: (event.ctrlKey || event.metaKey) && !choosing, Alt: event.altKey && !choosing };
    for (const [modifier, down] of Object.entries(wanted)) {
      if (!down) lift(modifier);
      else if (!held.has(modifier)) press(modifier, modifier);
    }
  }

  /** @param {string} text */
  function type(text) {
    for (const piece of text.match(pieces) ?? []) {
      liftAll();
      send({ type: "text", text: piece });
    }
  }

  function typeField() {
    field.classList.remove("composing");
    type(field.value);
    field.value = "";
  }

  field.addEventListener("keydown", (event) => {
    // Safari marks the key that ends a composition by its code alone.
    if (event.isComposing || event.keyCode === 229) return;
    matchModifiers(event);
    if (unsent.includes(event.key)) return;
    let key = event.key;
    if (held.has("Control")) {
      // On a Cyrillic or Greek layout, a shortcut goes by the key's place.
      if (key > "~" && event.code.startsWith("Key")) key = event.code.slice(3).toLowerCase();
      if (/^v$/i.test(key) && !copiedInApp) return;
      copiedInApp ||= /^[cx]$/i.test(key);
    }
    event.preventDefault();
    press(event.code, key);
    // A Mac reports no release while Command is down.
    if (event.metaKey) lift(event.code);
  });
  field.addEventListener("keyup", (event) => {
    lift(event.code);
    matchModifiers(event);
  });
  field.addEventListener("compositionstart", () => field.classList.add("composing"));
  field.addEventListener("compositionend", typeField);
  field.addEventListener("input", (event) => /** @type {InputEvent} */ (event).isComposing || typeField());
  field.addEventListener("blur", () => {
    liftAll();
    copiedInApp = false;
  });
  return { focus: () => field.focus({ preventScroll: true }), matchModifiers };
}
