// Values that views watch, and the lifetimes of those views.

/** @template T */
export class Cell {
  /** @type {Set<() => void>} */
  watchers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const watcher of this.watchers) watcher();
  }
}

/**
 * Calls react now, and after each change of a cell, until the signal aborts.
 * @param {AbortSignal} signal
 * @param {{watchers: Set<() => void>}[]} cells
 * @param {() => void} react
 */
export function watch(signal, cells, react) {
  const watcher = () => signal.aborted || react();
  for (const cell of cells) cell.watchers.add(watcher);
  signal.addEventListener("abort", () => cells.forEach((cell) => cell.watchers.delete(watcher)));
  watcher();
}

/**
 * Returns a function that ends the lifetime it last gave, and gives a new one.
 * @param {AbortSignal} parent
 */
export function succession(parent) {
  let current = new AbortController();
  parent.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    current = new AbortController();
    if (parent.aborted) current.abort();
    return current.signal;
  };
}

/**
 * Returns a function that calls build whenever it is given another key, and ends
 * the lifetime of what was built before.
 * @param {AbortSignal} parent
 * @returns {(key: unknown, build: (signal: AbortSignal) => void) => void}
 */
export function switcher(parent) {
  const next = succession(parent);
  let shown = "";
  return (key, build) => {
    const wanted = JSON.stringify(key);
    if (wanted === shown) return;
    shown = wanted;
    build(next());
  };
}

/**
 * Returns a function whose calls within a pause amount to one call of work.
 * @param {number} milliseconds
 * @param {() => void} work
 */
export function batched(milliseconds, work) {
  let timer = 0;
  return () => {
    timer ||= window.setTimeout(() => {
      timer = 0;
      work();
    }, milliseconds);
  };
}
