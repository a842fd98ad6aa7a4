// How good each part's recipe now seems, in the order made.

import { html } from "../../ui/html.js";
import { Chart, crosses, dots, Legend, ticks } from "./chart.js";

export function ProgressChart({ progress: { points, start } }) {
  const numbered = points.map((point, index) => ({ ...point, number: index + 1 }));
  const [made, failed] = [true, false].map((whole) => numbered.filter(({ merit }) => (merit !== null) === whole));
  const merits = [start, ...made.map(({ merit }) => merit)].filter((merit) => merit !== null);
  const low = merits.reduce((a, b) => Math.min(a, b), Infinity);
  const high = merits.reduce((a, b) => Math.max(a, b), -Infinity);
  const along = (number) => (number - 0.5) / points.length;
  const level = (merit) => (high > low ? 0.14 + (0.8 * (merit - low)) / (high - low) : 0.5);
  const leaders = made.filter(({ merit, best }) => merit === best);

  const draw = (x, y) => {
    const at = ({ number, merit }) => [x(along(number)), y(merit === null ? 0.04 : level(merit))];
    const steps = leaders.map(at).map(([across, up], index) => (index ? `H${across}V${up}` : `M${across} ${up}`));
    return html`
      ${start !== null && html`<path class="start-line" d="M${x(0)} ${y(level(start))}H${x(1)}" />`}
      <path class=${points.length > 150 ? "dots small" : "dots"} d=${dots(made.map(at))} />
      ${steps.length > 0 && html`<path class="best-line" d="${steps.join("")}H${x(1)}" />`}
      <path class="crosses" d=${crosses(failed.map(at))} />
    `;
  };
  const marks = ticks(1, points.length, 6).filter(Number.isInteger).map((number) => [along(number), String(number)]);
  const best = leaders.at(-1);
  return html`
    <${Chart} height=${250} draw=${draw} across=${{ title: "Parts, in the order made", marks }} up=${{ title: "Better →", marks: [] }}
      label="Progress over ${points.length} parts.${best ? ` The best is ${best.code}, number ${best.number}.` : ""}" />
    <${Legend} keys=${{ dot: "A part", best: best && `Best so far: ${best.code}`, start: start !== null && "Starting recipe", cross: failed.length > 0 && "Failed" }} />
  `;
}
