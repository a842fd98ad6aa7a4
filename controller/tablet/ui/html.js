// Preact with JSX-like templates. Whatever goes through ${…} is text, never markup.

import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export { render } from "../vendor/preact.js";
export * from "../vendor/hooks.js";
export const html = htm.bind(h);

export const classes = (...names) => names.filter(Boolean).join(" ");
