// One part of a question, and the sheet for a closer look at it.

import { path, post } from "../../core/api.js";
import { parseNumber } from "../../core/format.js";
import { Button, Icon, Option, Refusal } from "../../ui/controls.js";
import { Check, NoteField, NumberField } from "../../ui/fields.js";
import { useSending } from "../../ui/hooks.js";
import { classes, html, useState } from "../../ui/html.js";
import { Sheet } from "../../ui/layout.js";
import { FAULT_MEANING, PART_STATUS, Specimen, StatusBadge } from "../../ui/parts.js";
import { markFault, order, pick, typeValue } from "./draft.js";

/** Where to find a part of a plate. Elsewhere a place is the order of making, which would tell too much. */
function placeOf({ round, position }, { parts, purpose }) {
  if (!position || purpose !== "plate") return null;
  return parts.every((part) => part.round === round) ? `Place ${position}` : `Round ${round}, place ${position}`;
}

export function PartCard({ part, question, draft, onDraft, onOpen }) {
  const fault = draft.faults[part.id];
  const ranking = question.kind === "ranking" && !draft.special;
  const place = (ranking ? order(question, draft) : draft.picked).indexOf(part.id) + 1;
  const text = draft.texts[part.id] ?? "";
  const whereabouts = part.remembered || draft.absent[part.id] ? "From memory" : !part.picture && placeOf(part, question);
  const face = (corner) => html`
    <${Specimen} part=${part} />
    <span class="part-label">
      <span class="code">${part.code}</span>
      ${fault ? html`<${StatusBadge} status=${fault} />` : corner}
    </span>
    ${whereabouts && html`<span class="whereabouts">${whereabouts}</span>`}
  `;

  // `detail` counts quick taps in one spot: a glove that bounces must not take its own pick back.
  const onTap = (event) => event.detail < 2 && (fault ? onOpen() : onDraft(pick(question, draft, part.id)));
  const state = ranking && place ? `, place ${place}` : "";
  const body =
    question.kind === "measure"
      ? html`
          <div class="part-face">${face()}</div>
          ${!fault &&
          html`<${NumberField} label="Number for ${part.code}" text=${text} problem=${text ? parseNumber(text).problem : undefined}
            onText=${(typed) => onDraft(typeValue(draft, part.id, typed))} />`}
        `
      : html`
          <button class="part-face" type="button" aria-pressed=${place > 0} onClick=${onTap}>
            <span class="unseen">Part ${part.code}${state}.</span>
            ${face(html`<span class="tick">${ranking ? place || "" : html`<${Icon} name="check" />`}</span>`)}
          </button>
        `;

  const bare = !part.picture && !part.notes;
  return html`
    <li class=${classes("part", place && "picked", fault && "spoilt", bare && "bare", part.picture && "pictured")}>
      ${body}
      ${part.picture
        ? html`<${Button} look="quiet part-more" icon="zoom-in" aria-label="Enlarge ${part.code}, or mark it spoilt" onClick=${onOpen} />`
        : html`<${Button} look="quiet part-more" onClick=${onOpen}>Problem or note<span class="unseen"> for ${part.code}</span><//>`}
    </li>
  `;
}

export function PartSheet({ part, draft, onDraft, onClose }) {
  const fault = draft.faults[part.id];
  const [note, setNote] = useState("");
  const { busy, refusal, send } = useSending();
  // A note that was typed is saved by whichever button leaves the sheet.
  const leave = (next) =>
    send(async () => {
      if (next) onDraft(next);
      if (note.trim()) await post(path`parts/${part.id}`, { note });
      onClose();
    });
  const onFault = (kind) => leave(markFault(draft, part.id, kind));
  const setAbsent = (absent) => onDraft({ ...draft, absent: { ...draft.absent, [part.id]: absent } });
  return html`
    <${Sheet} title="Part ${part.code}" onClose=${refusal ? onClose : () => leave()}>
      <${Specimen} part=${part} />
      <p class="eyebrow">Is it spoilt, so that it cannot be judged?</p>
      <div class="outcomes">
        ${Object.entries(FAULT_MEANING).map(([kind, meaning]) => {
          const { tone, icon, text } = PART_STATUS[kind];
          return html`<${Option} tone=${tone} icon=${icon} title=${text} meaning=${meaning} aria-pressed=${fault === kind} onClick=${() => onFault(kind)} />`;
        })}
      </div>
      ${fault && html`<${Button} icon="undo-2" onClick=${() => onFault(null)}>It can be judged after all<//>`}
      ${!part.remembered &&
      html`<${Check} checked=${draft.absent[part.id]} onChange=${setAbsent} hint="dialin will trust this answer less.">I no longer have it, and judge it from memory<//>`}
      <${NoteField} label="Add a note" text=${note} onText=${setNote} />
      <${Refusal} text=${refusal} />
      ${note.trim() && html`<${Button} look="primary" icon="check" busy=${busy} onClick=${() => leave()}>Save the note<//>`}
    <//>
  `;
}
