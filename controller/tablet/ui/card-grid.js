// Cards that share the space left on a screen, in even rows. They scroll only when they would get too small.

import { useSize } from "./hooks.js";
import { html, useRef } from "./html.js";

const GAP = 16;

const share = (length, count) => Math.floor((length + GAP) / count - GAP);

/** The number of columns that leaves the most room for what the cards show. */
function columnsFor(cards, space, { narrowest, aspect, footer, side = Infinity }) {
  function room(columns) {
    const width = share(space.width, columns);
    const height = share(space.height, Math.ceil(cards / columns));
    return Math.max(Math.min(width, (height - footer) * aspect), Math.min(width - side, height * aspect));
  }
  const most = Math.max(1, Math.min(cards, Math.floor((space.width + GAP) / (narrowest + GAP))));
  let best = most;
  for (let columns = most - 1; columns > 0; columns -= 1) {
    if (room(columns) > Math.max(narrowest, room(best))) best = columns;
  }
  return Math.ceil(cards / Math.ceil(cards / best));
}

/**
 * `shape` describes a card, in px: it shows something of `aspect` (width over height) with a `footer` below it, or
 * else a `side` beside it, and stays within `narrowest`, `widest` and `shortest`.
 */
export function CardGrid({ shape, children }) {
  const space = useRef();
  const size = useSize(space);
  const columns = columnsFor(children.length || 1, size, shape);
  const rows = Math.ceil(children.length / columns);
  const width = Math.min(shape.widest, share(size.width, columns));
  const height = Math.min(width / shape.aspect + shape.footer, share(size.height, rows));
  const style = {
    "--gap": `${GAP}px`,
    "--card-width": `${width}px`,
    "--card-height": `${Math.max(shape.shortest, height)}px`,
    maxWidth: `${columns * (width + GAP) - GAP}px`,
  };
  return html`<div class="card-space" ref=${space}><ul class="card-grid" style=${style}>${children}</ul></div>`;
}
