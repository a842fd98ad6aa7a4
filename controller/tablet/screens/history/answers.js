// Every answer, any of which can be taken back.

import { path } from "../../core/api.js";
import { amend } from "../../core/commands.js";
import { formatList, formatTime, formatValue } from "../../core/format.js";
import { can, may } from "../../core/store.js";
import { Badge } from "../../ui/controls.js";
import { Check } from "../../ui/fields.js";
import { classes, html, useState } from "../../ui/html.js";
import { FormSheet, Opener } from "../../ui/layout.js";
import { PART_STATUS } from "../../ui/parts.js";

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

function UndoSheet({ campaign, answer, onClose }) {
  const [again, setAgain] = useState(false);
  async function undo() {
    await amend(path`campaigns/${campaign.id}/undo`, { answer: answer.id, ask_again: again });
    if (again) location.hash = "run";
  }
  return html`
    <${FormSheet} title="Undo this answer?" action="Take it back" icon="undo-2" onSend=${undo} onClose=${onClose}>
      <p class="notes">${summary(answer)}</p>
      <p>dialin will no longer learn from it. It stays in the history, struck out.</p>
      <${Check} checked=${again} onChange=${setAgain} hint="You need ${formatList(answer.shown)} at hand.">Ask me this question again<//>
    <//>
  `;
}

function Answer({ campaign, answer }) {
  const isPicked = (code) => answer.verdict !== "order" && answer.parts.includes(code);
  const sheet = (close) => html`<${UndoSheet} campaign=${campaign} answer=${answer} onClose=${close} />`;
  return html`
    <li class=${classes(answer.undone && "undone")}>
      <div class="row">
        <div class="grow">
          <strong>${summary(answer)}</strong>
          <p class="soft small">${formatTime(answer.time)} · ${answer.actor}</p>
          ${["failed", "mishap"].map((fault) => {
            const { tone, text } = PART_STATUS[fault];
            return answer[fault].length > 0 && html`<${Badge} tone=${tone}>${text}: ${answer[fault].join(", ")}<//>${" "}`;
          })}
        </div>
        <div class="chips">${answer.shown.map((code) => html`<span class=${classes("code chip", isPicked(code) && "picked")}>${code}</span>`)}</div>
      </div>
      ${answer.undone
        ? html`<${Badge} icon="undo-2">Undone<//>`
        : may("operator") && html`<${Opener} icon="undo-2" aria-label="Undo: ${summary(answer)}" disabled=${!can("undo")} sheet=${sheet}><span class="roomy">Undo</span><//>`}
    </li>
  `;
}

export function Answers({ machine, rows }) {
  return html`<ol class="card lines answers">${rows.map((answer) => html`<${Answer} key=${answer.id} campaign=${machine.campaign} answer=${answer} />`)}</ol>`;
}
