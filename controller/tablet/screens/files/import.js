// Importing past runs. The service reads the file afresh after each change, so the preview is what would be added.

import { path, upload } from "../../core/api.js";
import { amend } from "../../core/commands.js";
import { count, formatList, formatTime, withUnit } from "../../core/format.js";
import { Badge, Button, Meter, Notice, Refusal } from "../../ui/controls.js";
import { useCampaign, useSending } from "../../ui/hooks.js";
import { html, useEffect, useState } from "../../ui/html.js";
import { Confirm, Message, Panel, Screen } from "../../ui/layout.js";
import { Table } from "../../ui/table.js";
import { Columns, Rows } from "./matching.js";

const TYPING_MS = 300;

function usePreview(sendFile, options) {
  const [preview, setPreview] = useState({});
  useEffect(() => {
    const wanted = new AbortController();
    const read = () =>
      sendFile("import/preview", wanted.signal).then(
        (data) => setPreview({ data, options }),
        (error) => wanted.signal.aborted || setPreview(({ data }) => ({ data, options, refusal: error.message })),
      );
    const timer = setTimeout(read, preview.data ? TYPING_MS : 0);
    return () => {
      wanted.abort();
      clearTimeout(timer);
    };
  }, [options]);
  return { ...preview, reading: preview.options !== options };
}

const RowError = ({ row, message }) => html`${row && html`<strong>Row ${row}:</strong>${" "}`}${message}`;

function Errors({ preview: { errors, error_count } }) {
  return html`
    <${Panel} look="flagged tone-bad" title="${count(error_count, "thing")} to put right" hint="Nothing is imported until every row can be read.">
      <ul class="lines">
        ${errors.map((error) => html`<li><p><${RowError} ...${error} /></p></li>`)}
        ${error_count > errors.length && html`<li class="soft">And ${error_count - errors.length} more.</li>`}
      </ul>
    <//>
  `;
}

function Sample({ preview: { sample, targets } }) {
  const used = targets.filter(({ name }) => sample.some(({ values }) => values[name]));
  return html`
    <${Table} label="The first rows, as dialin reads them" headings=${["Row", ...used.map(withUnit)]}>
      ${sample.map(({ row, values }) => html`<tr><th scope="row">${row}</th>${used.map(({ name }) => html`<td>${values[name]}</td>`)}</tr>`)}
    <//>
  `;
}

function gains({ new: added, updated, answers }) {
  return formatList([added && count(added, "run"), answers && count(answers, "answer"), updated && `new numbers for ${count(updated, "part")}`].filter(Boolean));
}

export function Import({ campaign, file, onClose }) {
  const [options, setOptions] = useState({});
  const [outcome, setOutcome] = useState(null);
  const query = new URLSearchParams({ name: file.name, options: JSON.stringify(options) });
  const sendFile = (route, signal) => upload(`${path`campaigns/${campaign.id}`}/${route}?${query}`, file, signal);
  const { data: preview, reading, refusal: unreadable } = usePreview(sendFile, options);
  const { busy, refusal, send } = useSending();
  const back = html`<${Button} look="large" onClick=${onClose}>Back to files<//>`;

  if (outcome) {
    const actions = html`${back}<${Button} look="large primary" href="#history/parts">See the parts<//>`;
    return html`<${Message} icon="check" tone="good" title="Imported ${gains(outcome)}" text="dialin learns from them from now on." actions=${actions} />`;
  }
  if (busy || (reading && !preview)) {
    const title = `${busy ? "Importing" : "Reading"} ${file.name}`;
    return html`<${Message} icon="file-up" title=${title}><${Meter} label=${title} /><//>`;
  }
  if (!preview) return html`<${Message} icon="file-up" tone="warn" title="This file could not be read" text=${unreadable} actions=${back} />`;

  const ready = !reading && !unreadable && !preview.error_count && gains(preview);
  const stuck = preview.error_count || unreadable ? "Not ready to import" : "Nothing new to import";
  const known = preview.known ? `, of which ${preview.known} ${preview.known === 1 ? "is" : "are"} here already` : "";
  const change = (changes) => setOptions({ ...options, ...changes });
  const actions = html`
    <${Refusal} text=${refusal ?? unreadable} />
    <div class="grow">${reading ? html`<${Meter} label="Reading the file" />` : preview.errors[0] && html`<p class="problem"><${RowError} ...${preview.errors[0]} /></p>`}</div>
    <${Button} look="large plain" onClick=${onClose}>Cancel<//>
    <${Button} look="large primary" disabled=${!ready} onClick=${() => send(() => sendFile("import").then(setOutcome))}>
      ${reading ? "Reading" : ready ? `Import ${ready}` : stuck}
    <//>
  `;
  return html`
    <${Screen} title="Import ${file.name}" hint="${count(preview.rows, "row")}${known}." actions=${actions}>
      <div class="columns">
        ${!preview.own_export && html`<${Columns} preview=${preview} options=${options} onChange=${change} />`}
        <div class="stack">
          ${preview.error_count > 0 && html`<${Errors} preview=${preview} />`}
          ${preview.sample.length > 0 && html`<${Sample} preview=${preview} />`}
          ${preview.notices.length > 0 && html`<${Notice} tone="info" icon="info" text=${preview.notices.join(" ")} />`}
          ${!preview.own_export && html`<${Rows} preview=${preview} options=${options} onChange=${change} />`}
        </div>
      </div>
    <//>
  `;
}

/** What has been brought in so far, each of which can be taken back. */
export function Imports({ machine }) {
  const imports = useCampaign(machine).data?.imports ?? [];
  const line = ({ id, source, time, parts, retracted }) => html`
    <li key=${id}>
      <div class="grow"><strong>${source}</strong><p class="soft small">${count(parts, "part")} · ${formatTime(time)}</p></div>
      ${retracted
        ? html`<${Badge}>Taken back<//>`
        : html`
            <${Confirm} icon="undo-2" aria-label="Undo ${source}" question="Take back ${source}?" action="Take it back" text="dialin will no longer learn from its parts."
              onSend=${() => amend(path`campaigns/${machine.campaign.id}/retract`, { batch: id })}>Undo<//>
          `}
    </li>
  `;
  return html`<ul class="lines">${imports.map(line)}</ul>`;
}
