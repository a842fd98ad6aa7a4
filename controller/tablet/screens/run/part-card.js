// One part of a question, and the sheet for a closer look at it.

import { parseNumber } from "../../core/format.js";
import { Button, Icon, NumberField } from "../../ui/controls.js";
import { classes, html } from "../../ui/html.js";
import { Sheet } from "../../ui/layout.js";
import { FAULT_MEANING, PART_STATUS, Specimen, StatusBadge } from "../../ui/parts.js";
import { order, pick, typeValue } from "./draft.js";

export function PartCard({ part, question, draft, onDraft, onOpen }) {
  const fault = draft.faults[part.id];
  const ranking = question.kind === "ranking" && !draft.special;
  const place = (ranking ? order(question, draft) : draft.picked).indexOf(part.id) + 1;
  const text = draft.texts[part.id] ?? "";
  const face = (corner) => html`
    <${Specimen} part=${part} />
    <span class="part-label">
      <span class="code">${part.code}</span>
      ${fault ? html`<${StatusBadge} status=${fault} />` : corner}
    </span>
  `;

  // `detail` counts quick taps in one spot: a glove that bounces must not take its own pick back.
  const onTap = (event) => event.detail < 2 && (fault ? onOpen() : onDraft(pick(question, draft, part.id)));
  const state = fault ? `, ${PART_STATUS[fault].text}` : ranking && place ? `, place ${place}` : "";
  const body =
    question.kind === "measure"
      ? html`
          <div class="part-face">${face()}</div>
          ${!fault &&
          html`<${NumberField} label="Number for ${part.code}" text=${text} problem=${text ? parseNumber(text).problem : undefined}
            onText=${(typed) => onDraft(typeValue(draft, part.id, typed))} />`}
        `
      : html`
          <button class="part-face" type="button" aria-label="Part ${part.code}${state}" aria-description=${part.notes}
            aria-pressed=${place > 0} onClick=${onTap}>
            ${face(html`<span class="tick">${ranking ? place || "" : html`<${Icon} name="check" />`}</span>`)}
          </button>
        `;

  const bare = !part.picture && !part.notes;
  return html`
    <li class=${classes("part", place && "picked", fault && "spoilt", bare && "bare", part.picture && "pictured")}>
      ${body}
      ${part.picture
        ? html`<${Button} look="quiet part-more" icon="zoom-in" aria-label="Enlarge ${part.code}, or mark it spoilt" onClick=${onOpen} />`
        : html`<${Button} look="quiet part-more" onClick=${onOpen}>Spoilt?<span class="unseen"> ${part.code}</span><//>`}
    </li>
  `;
}

export function PartSheet({ part, fault, onFault, onClose }) {
  return html`
    <${Sheet} title="Part ${part.code}" onClose=${onClose}>
      <${Specimen} part=${part} />
      <p class="eyebrow">Is it spoilt, so that it cannot be judged?</p>
      <div class="outcomes">
        ${Object.entries(FAULT_MEANING).map(([kind, meaning]) => {
          const { tone, icon, text } = PART_STATUS[kind];
          return html`
            <${Button} look="option tone-${tone}" icon=${icon} aria-pressed=${fault === kind} onClick=${() => onFault(kind)}>
              <span><strong>${text}</strong> <span class="soft">${meaning}</span></span>
            <//>
          `;
        })}
      </div>
      ${fault && html`<${Button} icon="undo-2" onClick=${() => onFault(null)}>It can be judged after all<//>`}
    <//>
  `;
}
