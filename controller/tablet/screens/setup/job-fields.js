// Draws the fields that job.js describes. `strict` also points out those that are still empty.

import { labelOf } from "../../core/format.js";
import { Badge, Button } from "../../ui/controls.js";
import { Check, NumberField, SelectField, TextField } from "../../ui/fields.js";
import { classes, html } from "../../ui/html.js";
import { Panel } from "../../ui/layout.js";
import { entryOf, fieldsOf, keyOf, nameProblem, namesIn, read, SECTIONS } from "./job.js";

export function JobField({ field, row, owner, strict, onRow }) {
  const { key, type, options, hint, placeholder } = field;
  const entry = entryOf(field, row);
  const onEntry = (next) => onRow({ ...row, edits: { ...row.edits, [key]: next } });
  const label = html`${owner && html`<span class="unseen">${owner}: </span>`}${field.label}`;
  if (type === "flag") return html`<${Check} checked=${entry} hint=${hint} onChange=${onEntry}>${label}<//>`;

  const problem = entry || strict ? read(field, row).problem : undefined;
  const choices = options ? Object.keys(options) : type === "member" && [...new Set(["", entry, ...namesIn(row)])];
  const input = choices
    ? html`<${SelectField} label=${label} choices=${choices} describe=${(choice) => options?.[choice] ?? choice} value=${entry} onValue=${onEntry} />`
    : html`<${type === "number" ? NumberField : TextField} label=${label} placeholder=${placeholder} maxlength=${field.wide ? 5000 : 80} text=${entry} problem=${problem} onText=${onEntry} />`;
  return html`<div class=${classes(field.wide && "wide", field.medium && "medium")}>${input}</div>`;
}

function JobRow({ fields, row, rows, wired, strict, onRow, onRemove }) {
  const owner = row.added ? row.name.trim() || "New" : labelOf(row.name, row.table);
  const isExtra = ({ extra }) => extra === true || extra?.(row.table);
  const inputs = (extra) =>
    fieldsOf(fields, row)
      .filter((field) => Boolean(isExtra(field)) === extra)
      .map((field) => html`<${JobField} key=${field.key} field=${field} row=${row} owner=${owner} strict=${strict} onRow=${onRow} />`);
  const problem = row.name || strict ? nameProblem(row, rows) : undefined;
  return html`
    <li class="job-row">
      <div class="job-name">
        ${row.added
          ? html`<${TextField} label="Name" text=${row.name} problem=${problem} onText=${(name) => onRow({ ...row, name })} />`
          : html`<h3 class="setting-name">${owner}</h3>`}
        ${wired && html`<${Badge} tone="info">Sent to the machine<//>`}
      </div>
      <div class="job-fields">${inputs(false)}</div>
      <${Button} look="quiet" icon="ellipsis" aria-label="More for ${owner}" aria-expanded=${Boolean(row.open)} onClick=${() => onRow({ ...row, open: !row.open })} />
      ${row.open &&
      html`<div class="job-more">${inputs(true)}${!wired && html`<${Button} icon="x" onClick=${onRemove}>Remove<span class="unseen"> ${owner}</span><//>`}</div>`}
    </li>
  `;
}

/** `late` is for a campaign that has parts already. */
export function JobSection({ section, draft, wired, late, strict, onDraft }) {
  const { title, hint, kinds, fields } = SECTIONS[section];
  const rows = draft[section];
  const setRows = (next) => onDraft({ ...draft, [section]: next });
  const add = (table) => setRows([...rows, { name: "", added: true, late, table, edits: {} }]);
  return html`
    <${Panel} title=${title} hint=${hint}>
      <ul class="lines">
        ${rows.map(
          (row, index) => html`
            <${JobRow} fields=${fields} row=${row} rows=${rows} strict=${strict} wired=${section === "settings" && wired.includes(row.name)}
              onRow=${(next) => setRows(rows.with(index, next))} onRemove=${() => setRows(rows.toSpliced(index, 1))} />
          `,
        )}
      </ul>
      ${section === "constraints" && rows.length > 0 && html`<p class="soft small">Names to use: ${draft.settings.map(keyOf).join(", ")}</p>`}
      <div class="row">${Object.entries(kinds).map(([words, table]) => html`<${Button} icon="plus" onClick=${() => add(table)}>${words}<//>`)}</div>
    <//>
  `;
}
