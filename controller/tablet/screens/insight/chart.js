// The frame that the charts share. They are drawn in pixels, so that their words stay readable at any size.

import { useSize } from "../../ui/hooks.js";
import { html, useRef } from "../../ui/html.js";

const MARGIN = { top: 12, right: 16, bottom: 52 };

/** About `most` round numbers from `low` to `high`. */
export function ticks(low, high, most) {
  const rough = (high - low) / most;
  if (!rough) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

/** An axis is {title, marks: [[share, words]]}. `draw(x, y)` is given functions from a share of each axis to pixels. */
export function Chart({ label, across, up, height, draw }) {
  const box = useRef();
  const { width } = useSize(box);
  const left = 40 + 8.5 * Math.max(0, ...up.marks.map(([, words]) => words.length));
  const x = (share) => left + share * Math.max(0, width - left - MARGIN.right);
  const y = (share) => MARGIN.top + (1 - share) * (height - MARGIN.top - MARGIN.bottom);
  return html`
    <div class="chart" ref=${box}>
      <svg role="img" aria-label=${label} width=${width} height=${height}>
        ${draw(x, y)}
        <path class="axis" d="M${x(0)} ${y(1)}V${y(0)}H${x(1)}" />
        ${across.marks.map(([share, words]) => html`<text x=${x(share)} y=${y(0) + 22} text-anchor="middle">${words}</text>`)}
        ${up.marks.map(([share, words]) => html`<text x=${x(0) - 8} y=${y(share) + 5} text-anchor="end">${words}</text>`)}
        <text class="axis-title" x=${x(0.5)} y=${height - 6} text-anchor="middle">${across.title}</text>
        <text class="axis-title" transform="translate(16 ${y(0.5)}) rotate(-90)" text-anchor="middle">${up.title}</text>
      </svg>
    </div>
  `;
}

// Many marks share one path, so that a thousand parts draw as quickly as ten.
export const dots = (points) => points.map(([x, y]) => `M${x} ${y}h0`).join("");
export const crosses = (points) => points.map(([x, y]) => `M${x - 4} ${y - 4}l8 8m0-8l-8 8`).join("");

/** `keys` maps a class of swatch to its words. */
export function Legend({ keys }) {
  return html`<ul class="legend">${Object.entries(keys).map(([look, words]) => words && html`<li><span class="key ${look}"></span>${words}</li>`)}</ul>`;
}
