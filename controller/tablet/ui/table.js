import { html } from "./html.js";

/** A table that scrolls sideways within its card. `children` are its rows. */
export function Table({ label, headings, children }) {
  return html`
    <div class="card scroller" role="region" aria-label=${label} tabindex="0">
      <table class="table">
        <thead><tr>${headings.map((heading) => html`<th scope="col" class="setting-name">${heading}</th>`)}</tr></thead>
        <tbody>${children}</tbody>
      </table>
    </div>
  `;
}
