import { iconButton } from "./widgets.js";

const root = document.documentElement;

export function restoreTheme() {
  root.style.colorScheme = localStorage.getItem("theme") ?? "";
}

/** Switches to the theme that the system does not have, and back to following the system. */
export function themeButton() {
  return iconButton("theme", "Switch between light and dark", () => {
    const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    localStorage.setItem("theme", root.style.colorScheme === other ? "" : other);
    restoreTheme();
  });
}
