// Builds elements. A string is only ever a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => void)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} [attributes] a string is the class; a function under "onclick" listens for "click"
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return equip(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return equip(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Attributes} attributes
 * @param {Child[]} children
 */
function equip(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), /** @type {EventListener} */ (value));
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  keepingFocus(parent, () => parent.replaceChildren(...present(children)));
}

/**
 * Hands the focus on to the element that takes the place of the focused one,
 * which is the one with the same data-key.
 * @param {Element} parent
 * @param {() => void} change
 */
function keepingFocus(parent, change) {
  const focused = document.activeElement;
  change();
  if (focused instanceof HTMLElement && focused !== document.activeElement && focused.dataset.key) {
    const successor = parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  }
}

/**
 * Returns a function that makes parent show a list. It builds an element only for
 * an item whose JSON is new, so that the rest keep their focus, selection and clicks.
 * @template T
 * @param {Element} parent
 * @param {(item: T) => Element} build
 * @returns {(items: T[]) => void}
 */
export function list(parent, build) {
  /** @type {Map<string, Element>} */
  let built = new Map();
  return (items) => keepingFocus(parent, () => {
    built = new Map(items.map((item) => {
      const key = JSON.stringify(item);
      return [key, built.get(key) ?? build(item)];
    }));
    const wanted = new Set(built.values());
    for (const child of [...parent.children]) {
      if (!wanted.has(child)) child.remove();
    }
    let next = parent.firstElementChild;
    for (const element of wanted) {
      if (element === next) next = next.nextElementSibling;
      else parent.insertBefore(element, next);
    }
  });
}
