// Every answer and every part, newest first.

import { path } from "../core/api.js";
import { count, formatList, formatTime, formatValue } from "../core/format.js";
import { Badge, Button } from "../ui/controls.js";
import { useResource } from "../ui/hooks.js";
import { classes, html, useState } from "../ui/html.js";
import { Loading, Message, Screen } from "../ui/layout.js";
import { PART_STATUS, StatusBadge } from "../ui/parts.js";

const PAGE = 50;

function summary({ kind, verdict, parts, values }) {
  const named = formatList(parts);
  return {
    kept: { best: `Picked ${named}`, choice: `Kept ${named}`, pass: `Passed ${named}` }[kind],
    order: `In order: ${parts.join(", ")}`,
    values: Object.entries(values).map(([code, value]) => `${code}: ${formatValue(value)}`).join(", "),
    tied: `Could not tell ${named || "them"} apart`,
    trade_off: named ? `${named}: each better in its own way` : "Each better in its own way",
    all_bad: "All bad",
    skip: "Skipped",
  }[verdict];
}

function Answers({ rows }) {
  return html`
    <ol class="card answers">
      ${rows.map(
        (answer) => html`
          <li key=${answer.id} class=${classes(answer.undone && "undone")}>
            <div>
              <strong>${summary(answer)}</strong>
              <p class="soft small">${formatTime(answer.time)} · ${answer.actor}</p>
            </div>
            ${answer.undone && html`<${Badge} icon="undo-2">Undone<//>`}
            ${["failed", "mishap"].map((fault) => {
              const { tone, text } = PART_STATUS[fault];
              return answer[fault].length > 0 && html`<${Badge} tone=${tone}>${text}: ${answer[fault].join(", ")}<//>`;
            })}
            <div class="chips">
              ${answer.shown.map((code) => html`<span class=${classes("code chip", answer.verdict !== "order" && answer.parts.includes(code) && "picked")}>${code}</span>`)}
            </div>
          </li>
        `,
      )}
    </ol>
  `;
}

function ValueCell({ part, name }) {
  const planned = part.planned[name];
  const value = part.actual?.[name] ?? planned ?? part.measurements[name];
  const differs = planned !== undefined && formatValue(planned) !== formatValue(value);
  return html`<td>${formatValue(value)}${differs && html`<div class="soft small">planned ${formatValue(planned)}</div>`}</td>`;
}

function Parts({ rows, units }) {
  const names = [...new Set(rows.flatMap((part) => Object.keys({ ...part.planned, ...part.measurements })))];
  return html`
    <div class="card scroller" role="region" aria-label="Parts" tabindex="0">
      <table class="table">
        <thead>
          <tr>
            <th scope="col">Part</th>
            <th scope="col">Outcome</th>
            ${names.map((name) => html`<th scope="col" class="setting-name">${name.replaceAll("_", " ")}${units[name] && ` (${units[name]})`}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (part) => html`
              <tr key=${part.id}>
                <th scope="row">
                  <div class="history-part">
                    ${part.picture && html`<img class="picture" src=${part.picture} alt="" loading="lazy" />`}
                    <span class="code">${part.code}</span>
                  </div>
                </th>
                <td><${StatusBadge} status=${part.status} /></td>
                ${names.map((name) => html`<${ValueCell} part=${part} name=${name} />`)}
              </tr>
            `,
          )}
        </tbody>
      </table>
    </div>
  `;
}

export function History({ machine }) {
  const resource = useResource(path`campaigns/${machine.campaign.id}/history`, machine.revision);
  const [{ list, shown }, setView] = useState({ list: "answers", shown: PAGE });
  if (!resource.data) return html`<${Loading} resource=${resource} icon="rotate-ccw-clock" title="Reading the history" />`;
  if (!resource.data.parts.length) {
    return html`<${Message} icon="rotate-ccw-clock" tone="plain" title="Nothing yet" text="Every part and every answer will be listed here." />`;
  }

  const all = resource.data[list];
  const rows = all.slice(-shown).reverse();
  const tab = (name, text) =>
    html`<${Button} aria-pressed=${list === name} onClick=${() => setView({ list: name, shown: PAGE })}>${text}<//>`;
  return html`
    <${Screen} title="History" hint="${count(machine.campaign.answers, "answer")} on ${count(machine.campaign.parts, "part")}, newest first."
      tools=${[tab("answers", "Answers"), tab("parts", "Parts")]}>
      ${rows.length ? html`<${list === "parts" ? Parts : Answers} rows=${rows} units=${resource.data.units} />` : html`<p class="card soft">No answers yet.</p>`}
      ${all.length > shown && html`<${Button} icon="chevron-down" onClick=${() => setView({ list, shown: shown + 4 * PAGE })}>Show earlier ${list}<//>`}
    <//>
  `;
}
