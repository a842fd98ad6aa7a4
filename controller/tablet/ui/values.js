// Typing over a set of values: a recipe, lab numbers or conditions.

import { formatValue, parseNumber, withUnit } from "../core/format.js";
import { NumberField, SelectField, TextField } from "./fields.js";
import { html, useState } from "./html.js";
import { FormSheet } from "./layout.js";

/**
 * What a field now holds, as {value} or {problem}. `entry` is a picked choice, typed text, or undefined if untouched.
 * A field has a name, label, unit and value, and perhaps `choices`; an `optional` one may be emptied.
 */
function reading(field, entry) {
  if (entry === undefined) return { value: field.value };
  if (field.choices) return { value: entry };
  if (field.optional && !entry.trim()) return { value: null };
  if (typeof field.value === "string") return entry.trim() ? { value: entry.trim() } : { problem: "Type something here." };
  return parseNumber(entry);
}

/** The values that differ, by name; or null while one cannot be read. */
export function changesIn(fields, entries = {}) {
  const readings = fields.map((field, index) => ({ field, ...reading(field, entries[index]) }));
  if (readings.some(({ problem }) => problem)) return null;
  return Object.fromEntries(readings.filter(({ field, value }) => value !== field.value).map(({ field, value }) => [field.name, value]));
}

export function ValueField({ field, label = withUnit(field), entry, onEntry }) {
  const { choices, value, hint } = field;
  if (choices) {
    const offered = choices.includes(value) ? choices : [value, ...choices];
    return html`<${SelectField} label=${label} hint=${hint} choices=${offered} describe=${formatValue} value=${entry ?? value} onValue=${onEntry} />`;
  }
  return html`
    <${typeof value === "string" ? TextField : NumberField} label=${label} hint=${hint} text=${entry ?? formatValue(value ?? "")}
      problem=${reading(field, entry).problem} onText=${onEntry} />
  `;
}

export function ValueFields({ fields, entries = {}, onEntries }) {
  return html`
    <div class="fields">
      ${fields.map((field, index) => html`<${ValueField} field=${field} entry=${entries[index]} onEntry=${(entry) => onEntries({ ...entries, [index]: entry })} />`)}
    </div>
  `;
}

/** `onSave` is given the values that were changed. */
export function ValuesSheet({ fields, text, onSave, ...sheet }) {
  const [entries, setEntries] = useState({});
  const changes = changesIn(fields, entries);
  return html`
    <${FormSheet} action="Save" onSend=${changes && (async () => Object.keys(changes).length && onSave(changes))} ...${sheet}>
      <p class="soft">${text}</p>
      <${ValueFields} fields=${fields} entries=${entries} onEntries=${setEntries} />
    <//>
  `;
}
