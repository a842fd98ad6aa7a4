// Every part with its settings and numbers, and the sheet that adds to one or puts it right.

import { path, post } from "../../core/api.js";
import { formatLimits, formatTime, formatValue, labelled, withUnit } from "../../core/format.js";
import { may } from "../../core/store.js";
import { Badge, Button, Icon, Meter } from "../../ui/controls.js";
import { Check, NoteField } from "../../ui/fields.js";
import { useCampaign } from "../../ui/hooks.js";
import { classes, html, useState } from "../../ui/html.js";
import { FormSheet, Sheet } from "../../ui/layout.js";
import { Specimen, StatusBadge } from "../../ui/parts.js";
import { Table } from "../../ui/table.js";
import { changesIn, ValueFields } from "../../ui/values.js";
import { NoteList } from "./notes.js";

const RUN = ["made", "failed", "mishap"];

const valueOf = (part, name) => part.actual?.[name] ?? part.planned[name] ?? null;

/** The fields of a part, under the keys that an amendment has. */
function fieldsOf(part, { job, outcomes }) {
  const planned = (name) => (valueOf(part, name) === (part.planned[name] ?? null) ? undefined : `Planned: ${formatValue(part.planned[name])}`);
  return {
    numbers: outcomes
      .filter(({ source }) => source !== "computed")
      .map((outcome) => ({ ...outcome, value: part.measurements[outcome.name] ?? null, optional: true, hint: formatLimits(outcome) })),
    actual: labelled(job.settings).map((setting) => ({ ...setting, value: valueOf(part, setting.name), hint: planned(setting.name) })),
    conditions: labelled(job.conditions).map((condition) => ({ ...condition, value: part.conditions[condition.name] ?? (condition.low === null ? "" : null) })),
  };
}

const GROUPS = { numbers: "Measured", actual: "Really made with", conditions: "Conditions" };

function AmendSheet({ part, detail, title, story, onClose }) {
  const fields = fieldsOf(part, detail);
  const [entries, setEntries] = useState({});
  const [more, setMore] = useState({ note: "" });
  const changes = Object.entries(fields).map(([group, list]) => [group, changesIn(list, entries[group])]);
  const readable = changes.every(([, values]) => values);
  const touched = more.note.trim() || "void" in more || "gone" in more || changes.some(([, values]) => values && Object.keys(values).length);
  const save = () => post(path`parts/${part.id}`, { ...Object.fromEntries(changes), ...more });
  const flag = (key, text, hint) => html`<${Check} checked=${more[key] ?? part[key]} hint=${hint} onChange=${(on) => setMore({ ...more, [key]: on })}>${text}<//>`;
  return html`
    <${FormSheet} title=${title} action="Save" onSend=${readable && touched && save} onClose=${onClose}>
      ${Object.entries(fields).filter(([, list]) => list.length).map(
        ([group, list]) => html`
          <fieldset class="group">
            <legend>${GROUPS[group]}</legend>
            <${ValueFields} fields=${list} entries=${entries[group]} onEntries=${(next) => setEntries({ ...entries, [group]: next })} />
          </fieldset>
        `,
      )}
      <${NoteField} label="Add a note" text=${more.note} onText=${(note) => setMore({ ...more, note })} />
      <div class="outcomes">
        ${flag("void", "Void this part", "dialin learns nothing from it.")}
        ${flag("gone", "It is gone", "It is not shown again. What was said of it stands.")}
      </div>
      ${story}
    <//>
  `;
}

function PartSheet({ part, detail, onClose }) {
  const title = `Part ${part.code}`;
  const facts = [part.time && formatTime(part.time), part.round && `round ${part.round}`, part.position && `place ${part.position}`, part.source && `from ${part.source}`];
  const story = html`<p class="soft small">${facts.filter(Boolean).join(" · ")}</p><${NoteList} notes=${part.remarks} /><${Specimen} part=${part} />`;
  if (!may("operator") || !RUN.includes(part.status)) return html`<${Sheet} title=${title} onClose=${onClose}>${story}<//>`;
  return html`<${AmendSheet} part=${part} detail=${detail} title=${title} story=${story} onClose=${onClose} />`;
}

function SettingCell({ part, name }) {
  const [value, planned] = [valueOf(part, name), part.planned[name]].map(formatValue);
  return html`<td>${value}${value !== planned && html`<div class="soft small">planned ${planned}</div>`}</td>`;
}

function Standing({ part }) {
  if (part.void) return html`<${Badge} icon="x">Void<//>`;
  if (part.passed === null || part.status !== "made") return html`<${StatusBadge} status=${part.status} />`;
  return html`<${Badge} tone=${part.passed ? "good" : "warn"}>${part.passed ? "Passed" : "Did not pass"}<//>`;
}

export function Parts({ machine, rows }) {
  const detail = useCampaign(machine).data;
  const [opened, setOpened] = useState(null);
  if (!detail) return html`<${Meter} label="Reading the history" />`;

  const [settings, conditions] = [detail.job.settings, detail.job.conditions].map(labelled);
  const reported = new Set(rows.flatMap((part) => Object.keys(part.measurements)));
  for (const { name } of detail.outcomes) reported.delete(name);
  const numbers = [...detail.outcomes, ...labelled(Object.fromEntries([...reported].map((name) => [name, {}])))];
  return html`
    <${Table} label="Parts" headings=${["Part", "Outcome", ...[...settings, ...numbers, ...conditions].map(withUnit)]}>
      ${rows.map(
        (part) => html`
          <tr key=${part.id} class=${classes(part.void && "void")}>
            <th scope="row">
              <${Button} look="history-part" aria-label="Open ${part.code}" onClick=${() => setOpened(part)}>
                <span class="code">${part.code}</span><${Icon} name=${part.remarks.length ? "message-square-text" : "chevron-right"} />
              <//>
            </th>
            <td><${Standing} part=${part} /></td>
            ${settings.map(({ name }) => html`<${SettingCell} part=${part} name=${name} />`)}
            ${numbers.map(({ name }) => html`<td>${formatValue(part.measurements[name])}</td>`)}
            ${conditions.map(({ name }) => html`<td>${formatValue(part.conditions[name])}</td>`)}
          </tr>
        `,
      )}
    <//>
    ${opened && html`<${PartSheet} part=${opened} detail=${detail} onClose=${() => setOpened(null)} />`}
  `;
}
