// Two settings against each other, with the rest held at the recommended recipe.

import { capitalised, formatSettings, formatValue, withUnit } from "../../core/format.js";
import { Meter, Refusal } from "../../ui/controls.js";
import { Segments, SelectField } from "../../ui/fields.js";
import { useAdvice } from "../../ui/hooks.js";
import { html, useState } from "../../ui/html.js";
import { Panel } from "../../ui/layout.js";
import { Chart, crosses, dots, Legend, ticks } from "./chart.js";

const LAYERS = {
  worth: { name: "How good", scale: "Worse to better", pale: [240, 244, 250], deep: [21, 82, 208] },
  spread: { name: "How unsure", scale: "Sure to unsure", pale: [246, 243, 250], deep: [107, 63, 160] },
};
const FEW = 8; // values that an axis can name one by one

/** Where a value lies along an axis of equal cells, from 0 to 1; NaN if it is off the map. */
function shareOf({ values }, value) {
  let index = values.indexOf(value);
  if (index < 0) {
    const above = typeof value === "number" ? values.findIndex((other) => other > value) : -1;
    if (above < 1) return NaN;
    index = above - (values[above] - value) / (values[above] - values[above - 1]);
  }
  return (index + 0.5) / values.length;
}

function axisOf(axis) {
  const { values } = axis;
  const named = values.length <= FEW || typeof values[0] === "string" ? values : ticks(values[0], values.at(-1), 5);
  const marks = named.map((value) => [shareOf(axis, value), formatValue(value).slice(0, 12)]);
  return { title: withUnit(axis), marks: marks.filter(([share]) => share >= 0) };
}

function Picture({ map, layer }) {
  const { pale, deep, scale } = LAYERS[layer];
  const cells = map[layer].flatMap((row, up) => row.map((level, across) => ({ level, across, up, chance: map.acceptable[up][across] })));
  const allowed = cells.filter(({ level }) => level !== null);
  const failing = allowed.filter(({ chance }) => chance < 0.5);
  const levels = allowed.map(({ level }) => level);
  const [low, high] = [Math.min(...levels), Math.max(...levels)];
  const colour = (level) => `rgb(${pale.map((from, channel) => Math.round(from + ((deep[channel] - from) * (level - low)) / (high - low || 1)))})`;
  const held = (axis) => map.around.find(({ name }) => name === axis.name).value;

  const draw = (x, y) => {
    const [columns, rows] = [map.x.values.length, map.y.values.length];
    const box = ({ across, up }) => `M${x(across / columns)} ${y(up / rows)}H${x((across + 1) / columns)}V${y((up + 1) / rows)}H${x(across / columns)}z`;
    const at = (points) => points.map((point) => [x(shareOf(map.x, point.x)), y(shareOf(map.y, point.y))]).filter(([across, up]) => across + up);
    const made = dots(at(map.points.filter(({ failed }) => !failed)));
    const recommended = dots(at([{ x: held(map.x), y: held(map.y) }]));
    const size = map.points.length > 150 ? "small" : "";
    return html`
      <pattern id="failing" width="9" height="9" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path class="hatch" d="M4 0v9" /></pattern>
      <path class="ruled-out" d="M${x(0)} ${y(0)}H${x(1)}V${y(1)}H${x(0)}z" />
      <g shape-rendering="crispEdges">${allowed.map((cell) => html`<path d=${box(cell)} fill=${colour(cell.level)} />`)}</g>
      <path d=${failing.map(box).join("")} fill="url(#failing)" />
      <path class="dots halo ${size}" d=${made} /><path class="dots ink ${size}" d=${made} />
      <path class="crosses" d=${crosses(at(map.points.filter(({ failed }) => failed)))} />
      <path class="dots chosen-ring" d=${recommended} /><path class="dots chosen" d=${recommended} />
    `;
  };
  const keys = {
    [layer]: scale,
    hatched: failing.length > 0 && "Likely to fail",
    grey: allowed.length < cells.length && "Against a rule",
    chosen: "Recommended",
    "dot ink": "A part",
    cross: map.points.some(({ failed }) => failed) && "Failed",
  };
  return html`
    <${Chart} height=${300} draw=${draw} across=${axisOf(map.x)} up=${axisOf(map.y)}
      label="Map of ${map.x.label} against ${map.y.label}. ${Math.round((100 * failing.length) / cells.length)}% of it is likely to fail." />
    <${Legend} keys=${keys} />
  `;
}

export function SettingsMap({ machine, recipes }) {
  const [asked, setAsked] = useState({});
  const [layer, setLayer] = useState("worth");
  const recipe = Math.min(asked.recipe ?? 0, recipes.length - 1);
  const { data: map, error, behind } = useAdvice(machine, "map", { ...asked, recipe });
  if (!map) return html`<${Panel} title="Map">${error ? html`<${Refusal} text=${error.message} />` : html`<${Meter} label="Drawing the map" />`}<//>`;

  const { x = map.x.name, y = map.y.name } = asked;
  const others = map.around.filter(({ name }) => name !== map.x.name && name !== map.y.name);
  const holding = formatSettings(others);
  const settings = { choices: map.around.map(({ name }) => name), describe: (name) => capitalised(map.around.find((setting) => setting.name === name).label) };
  return html`
    <${Panel} look="map" title="Map" hint=${holding && `Held at: ${holding}`}>
      <div class="fields">
        <${SelectField} label="Across" ...${settings} value=${x} onValue=${(name) => setAsked({ recipe, x: name, y: name === y ? x : y })} />
        <${SelectField} label="Up" ...${settings} value=${y} onValue=${(name) => setAsked({ recipe, y: name, x: name === x ? y : x })} />
      </div>
      <${Refusal} text=${error?.message} />
      <div class="stack" aria-busy=${behind}><${Picture} map=${map} layer=${layer} /></div>
      <div class="row">
        <${Segments} label="Colour shows" choices=${{ worth: LAYERS.worth.name, spread: LAYERS.spread.name }} value=${layer} onValue=${setLayer} />
        ${recipes.length > 1 &&
        html`<${SelectField} label="Around" choices=${[...recipes.keys()]} describe=${(index) => `Trade-off ${index + 1}`} value=${recipe} onValue=${(index) => setAsked({ x, y, recipe: index })} />`}
      </div>
    <//>
  `;
}
