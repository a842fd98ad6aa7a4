// A recipe's settings, each with where it lies in its range and how far it may move.

import { formatQuantity, formatValue } from "../../core/format.js";
import { classes, html } from "../../ui/html.js";
import { Quantity } from "../../ui/parts.js";

function Range({ setting, before, window }) {
  const low = setting.low ?? Math.min(...setting.choices);
  const high = setting.high ?? Math.max(...setting.choices);
  const share = (value) => Math.min(100, Math.max(0, (100 * (value - low)) / (high - low)));
  const words = window.low < window.high ? `Likely fine from ${formatValue(window.low)} to ${formatQuantity(window.high, setting.unit)}` : "Keep to this value";
  return html`
    <dd class="range">
      <span class="range-track" aria-hidden="true">
        <span class="range-window" style=${{ left: `${share(window.low)}%`, right: `${100 - share(window.high)}%` }}></span>
        ${before && html`<span class="range-start" style=${{ left: `${share(before.value)}%` }}></span>`}
        <span class="range-value" style=${{ left: `${share(setting.value)}%` }}></span>
      </span>
      <span class="soft small">${words}</span>
    </dd>
  `;
}

/** `start` is the recipe to compare with; `windows` are the ranges that still work. */
export function Settings({ settings, start, windows }) {
  return html`
    <dl class="recipe-settings">
      ${settings.map((setting) => {
        const [before, window] = [start, windows].map((list) => list?.find(({ name }) => name === setting.name));
        return html`
          <div class=${classes("recipe-setting", setting.changed && "changed")}>
            <dt class="setting-name">${setting.label}</dt>
            <dd>
              ${before && setting.changed && html`<span class="soft small">was ${formatValue(before.value)}</span>`}
              <${Quantity} setting=${setting} />
            </dd>
            ${window && html`<${Range} setting=${setting} before=${before} window=${window} />`}
          </div>
        `;
      })}
    </dl>
  `;
}
