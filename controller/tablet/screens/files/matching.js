// Which of a file's columns and rows to import.

import { withUnit } from "../../core/format.js";
import { Check, Segments, SelectField, TextField } from "../../ui/fields.js";
import { html } from "../../ui/html.js";
import { Panel } from "../../ui/layout.js";

/** Whether an error says that this option would put it right. */
const isNamed = ({ errors }, option, target) => errors.some((error) => error.option === option && (!target || error.target === target));

function Target({ target, preview, options, onChange }) {
  const { name, kind, required } = target;
  const column = options.columns?.[name] ?? target.column ?? "";
  const examples = preview.columns.find((other) => other.name === column)?.examples;
  const { [name]: value = "", ...others } = options.values ?? {};
  return html`
    <div class="fields">
      <${SelectField} label=${withUnit(target)} hint=${examples?.join(" · ")} choices=${["", ...preview.columns.map((other) => other.name)]}
        describe=${(choice) => choice || "Not in this file"} value=${column}
        onValue=${(picked) => onChange({ columns: { ...options.columns, [name]: picked }, values: others })} />
      ${column && (options.units?.[name] !== undefined || isNamed(preview, "units", name)) &&
      html`
        <${TextField} label=${html`<span class="unseen">${target.label}: </span>Unit in the file`} placeholder=${target.unit} text=${options.units?.[name] ?? ""}
          onText=${(unit) => onChange({ units: { ...options.units, [name]: unit } })} />
      `}
      ${!column && (required || kind === "condition") &&
      html`
        <${TextField} label=${html`<span class="unseen">${target.label}: </span>Value in every run`} text=${value}
          onText=${(text) => onChange({ values: text ? { ...others, [name]: text } : others })} />
      `}
    </div>
  `;
}

export function Columns(props) {
  const { preview, onChange } = props;
  return html`
    <${Panel} title="Match the columns" hint="A unit in a column's title is converted.">
      ${preview.sheets.length > 1 &&
      html`<${SelectField} label="Sheet" choices=${preview.sheets} value=${preview.sheet} onValue=${(sheet) => onChange({ sheet, columns: {}, where: {} })} />`}
      ${preview.targets.map((target) => html`<${Target} key=${target.name} target=${target} ...${props} />`)}
    <//>
  `;
}

const DATES = { "day-first": "Day first", "month-first": "Month first" };
const DECIMALS = { "": "Work it out", ".": "Point: 1.5", ",": "Comma: 1,5" };

export function Rows({ preview, options, onChange }) {
  const where = options.where ?? {};
  const sortable = preview.columns.filter(({ name, values }) => values.length > 1 && !Object.hasOwn(where, name));
  function toggle(name, value) {
    const { [name]: before, ...others } = where;
    const values = before.includes(value) ? before.filter((other) => other !== value) : [...before, value];
    onChange({ where: values.length ? { ...where, [name]: values } : others });
  }
  return html`
    <${Panel} title="Which rows">
      <${TextField} label="Row numbers" placeholder="All" hint="Such as 2-40,55" text=${options.rows ?? ""} onText=${(rows) => onChange({ rows: rows || undefined })} />
      ${preview.columns.filter(({ name }) => Object.hasOwn(where, name)).map(
        ({ name, values }) => html`
          <fieldset class="field">
            <legend>Only rows where ${name} is</legend>
            <div class="row">${values.map((value) => html`<${Check} checked=${where[name].includes(value)} onChange=${() => toggle(name, value)}>${value || "Empty"}<//>`)}</div>
          </fieldset>
        `,
      )}
      ${sortable.length > 0 &&
      html`
        <${SelectField} key=${sortable.length} label="Pick rows by a column" choices=${[null, ...sortable]} describe=${(column) => column?.name ?? "Choose a column"} value=${null}
          onValue=${({ name, values }) => onChange({ where: { ...where, [name]: values.slice(0, 1) } })} />
      `}
      <${Segments} label="Decimal mark" choices=${DECIMALS} value=${options.decimal ?? ""} onValue=${(mark) => onChange({ decimal: mark || undefined })} />
      ${(options.dates || isNamed(preview, "dates")) && html`<${Segments} label="Dates" choices=${DATES} value=${options.dates} onValue=${(dates) => onChange({ dates })} />`}
      <${Check} checked=${options.at_hand} hint="Such as a test grid that is already cut. dialin will ask you to judge them."
        onChange=${(at_hand) => onChange({ at_hand })}>I still have these parts<//>
    <//>
  `;
}
