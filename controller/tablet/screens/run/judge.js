// The question. It is blind: only codes, in the service's shuffled order.

import { queueAnswer } from "../../core/outbox.js";
import { Button } from "../../ui/controls.js";
import { useDraft, useSize } from "../../ui/hooks.js";
import { html, useRef, useState } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { UndoButton } from "./buttons.js";
import { BLANK, chooseSpecial, conclusion, markFault, soundParts } from "./draft.js";
import { PartCard, PartSheet } from "./part-card.js";

const WORDING = {
  best: ["Which part is best?", "Tap the one that you would rather have."],
  choice: ["Which parts would you keep?", "Tap every part that no other part beats. That may be just one."],
  ranking: ["Put the parts in order", "Tap the best first, then the next best. Tap again to take one out."],
  pass: ["Which parts are acceptable?", "Tap every part that is good enough to use."],
  measure: ["Enter a number for each part", "Higher is better."],
  tied: ["Which can't you tell apart?", "Leave the best ones marked, and tap any that are worse."],
  trade_off: ["Which are each better in their own way?", "Leave those marked, and tap any that are simply worse."],
  all_bad: ["Are they all bad?", "dialin will learn that none of these is good enough."],
  skip: ["Skip these parts?", "dialin will not compare them, and will ask something else."],
};

const SPECIAL_ANSWERS = [
  { verdict: "tied", icon: "equal", text: "Can't tell them apart", needs: 2 },
  { verdict: "trade_off", icon: "scale", text: "Each is better in its own way", needs: 2 },
  { verdict: "all_bad", icon: "thumbs-down", text: "All bad", needs: 1 },
  { verdict: "skip", icon: "skip-forward", text: "Skip", needs: 1 },
];

const CARD = { narrowest: 150, footer: 80, aspect: 4 / 3 };

/** The number of columns that gives the largest pictures in this space. */
function columnsFor(cards, { width, height }) {
  const pictureWidth = (columns) => Math.min(width / columns, (height / Math.ceil(cards / columns) - CARD.footer) * CARD.aspect);
  const most = Math.max(1, Math.min(cards, Math.floor(width / CARD.narrowest)));
  let best = most;
  for (let columns = most - 1; columns > 0; columns -= 1) {
    if (pictureWidth(columns) > Math.max(CARD.narrowest, pictureWidth(best))) best = columns;
  }
  return best;
}

function CardGrid({ cards, children }) {
  const space = useRef();
  const columns = columnsFor(cards, useSize(space));
  return html`
    <div class="parts-space" ref=${space}>
      <ul class="parts" style=${{ "--columns": columns, "--rows": Math.ceil(cards / columns) }}>${children}</ul>
    </div>
  `;
}

export function Judge({ machine }) {
  const { question } = machine;
  const [draft, setDraft] = useDraft("answer", `${question.id}.${question.showing}`, BLANK);
  const [opened, setOpened] = useState(null);
  const [title, hint] = WORDING[draft.special ?? question.kind];
  const { label, answer } = conclusion(question, draft);
  const sound = soundParts(question, draft).length;

  const actions = html`
    <div class="specials" role="group" aria-label="Other answers">
      ${SPECIAL_ANSWERS.filter(({ verdict }) => question.verdicts.includes(verdict)).map(
        ({ verdict, icon, text, needs }) => html`
          <${Button} icon=${icon} aria-pressed=${draft.special === verdict} disabled=${sound < needs && draft.special !== verdict}
            onClick=${(event) => event.detail < 2 && setDraft(chooseSpecial(question, draft, verdict))}>${text}<//>
        `,
      )}
    </div>
    <${Button} look="large primary send" icon=${answer && "check"} disabled=${!answer} onClick=${() => queueAnswer(question, answer)}>${label}<//>
  `;

  function setFault(fault) {
    setDraft(markFault(draft, opened.id, fault));
    setOpened(null);
  }

  return html`
    <${Screen} title=${title} hint=${hint} tools=${html`<${UndoButton} machine=${machine} />`} actions=${actions}>
      <${CardGrid} cards=${question.parts.length}>
        ${question.parts.map(
          (part) => html`<${PartCard} key=${part.id} part=${part} question=${question} draft=${draft} onDraft=${setDraft} onOpen=${() => setOpened(part)} />`,
        )}
      <//>
    <//>
    ${opened && html`<${PartSheet} part=${opened} fault=${draft.faults[opened.id]} onFault=${setFault} onClose=${() => setOpened(null)} />`}
  `;
}
