// Numbers and times, as people read them.

const clock = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });
const moment = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });
const sizes = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {string | number} time */
export const timeOf = (time) => clock.format(new Date(time));

/** @param {string} time */
export const dayOf = (time) => calendar.format(new Date(time));

/** @param {string} time */
export const momentOf = (time) => moment.format(new Date(time));

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @param {number} value
 * @param {string} unit that of a metric's series
 * @returns {string}
 */
export function measure(value, unit) {
  const magnitude = Math.abs(value);
  switch (unit) {
    case "percent":
      return `${figure(value)}%`;
    case "milliseconds":
      return `${figure(value)} ms`;
    case "seconds":
      return value && magnitude < 1 ? measure(value * 1000, "milliseconds") : `${figure(value)} s`;
    case "bytes": {
      const power = Math.min(Math.floor(Math.log2(Math.max(magnitude, 1)) / 10), sizes.length - 1);
      return `${figure(value / 1024 ** power)} ${sizes[power]}`;
    }
  }
  return figure(value);
}

/** @param {number} value */
function figure(value) {
  const magnitude = Math.abs(value);
  if (magnitude >= 1e15 || (value && magnitude < 1e-4)) return value.toExponential(1);
  return magnitude >= 100 && magnitude < 1e6 ? String(Math.round(value)) : threeDigits.format(value);
}
