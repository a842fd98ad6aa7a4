// The question. It is blind: only codes, in the service's shuffled order.

import { count } from "../../core/format.js";
import { queueAnswer } from "../../core/outbox.js";
import { may } from "../../core/store.js";
import { CardGrid } from "../../ui/card-grid.js";
import { Button } from "../../ui/controls.js";
import { useDraft } from "../../ui/hooks.js";
import { html, useState } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { LeaveCheck, LeavePlate, UndoButton } from "./buttons.js";
import { BLANK, chooseSpecial, conclusion, soundParts } from "./draft.js";
import { PartCard, PartSheet } from "./part-card.js";

// The number of parts is in each question, since on a phone some are out of sight.
const wording = (number, outcome) => ({
  best: [number === 2 ? "Which of the two is better?" : `Which of these ${number} is best?`, "Tap the one that you would rather have."],
  choice: [`Which of these ${number} would you keep?`, "Tap every part that no other part beats. That may be just one."],
  ranking: [`Put these ${number} in order`, "Tap the best first, then the next best. Tap again to take one out."],
  pass: [number === 1 ? "Is this acceptable?" : `Which of these ${number} are acceptable?`, "Tap every part that is good enough to use."],
  measure: [
    `Enter ${outcome ? `the ${outcome.label} of` : "a score for"} ${number === 1 ? "this part" : `each of these ${number}`}`,
    outcome ? `Type it as you read it${outcome.unit && `, in ${outcome.unit}`}.` : "Higher is better.",
  ],
  tied: ["Which can't you tell apart?", "Leave the best ones marked, and tap any that are worse."],
  trade_off: ["Which are each better in their own way?", "Leave those marked, and tap any that are simply worse."],
  all_bad: ["Are they all bad?", "dialin will learn that none of these is good enough."],
  skip: ["Skip these parts?", "dialin will not compare them, and will ask something else."],
});

const SPECIAL_ANSWERS = [
  { verdict: "tied", icon: "equal", text: "Can't tell them apart", needs: 2 },
  { verdict: "trade_off", icon: "scale", text: "Each is better in its own way", needs: 2 },
  { verdict: "all_bad", icon: "thumbs-down", text: "All bad", needs: 1 },
  { verdict: "skip", icon: "skip-forward", text: "Skip", needs: 1 },
];

function cardShape({ parts: [part] }) {
  if (part.picture) return { narrowest: 150, widest: 560, shortest: 190, aspect: 1, footer: 56, side: 100 };
  if (part.notes) return { narrowest: 240, widest: 480, shortest: 0, aspect: 3, footer: 170 };
  return { narrowest: 150, widest: 340, shortest: 140, aspect: 2, footer: 130 };
}

export function Judge({ machine }) {
  const { question, campaign: { check } } = machine;
  const [draft, setDraft] = useDraft("answer", `${question.id}.${question.showing}`, BLANK);
  const [opened, setOpened] = useState(null);
  const [title, hint] = wording(question.parts.length, question.outcome)[draft.special ?? question.kind];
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
    <${Button} look="large primary send" icon=${answer && "check"} disabled=${!answer || !may("operator")} onClick=${() => queueAnswer(question, answer)}>
      ${may("operator") ? label : "This device may only look"}
    <//>
  `;

  const { purpose, unjudged } = question;
  const stage = purpose === "check" ? `Blind check, pair ${check.judged + 1} of ${check.pairs}. ` : unjudged ? `${count(unjudged, "part")} left to judge. ` : "";
  const leave = purpose === "check" ? html`<${LeaveCheck} />` : purpose === "plate" && html`<${LeavePlate} unjudged=${unjudged} />`;

  return html`
    <${Screen} title=${title} hint=${stage + hint} tools=${html`${leave}<${UndoButton} machine=${machine} />`} actions=${actions}>
      <${CardGrid} shape=${cardShape(question)}>
        ${question.parts.map(
          (part) => html`<${PartCard} key=${part.id} part=${part} question=${question} draft=${draft} onDraft=${setDraft} onOpen=${() => setOpened(part)} />`,
        )}
      <//>
    <//>
    ${opened && html`<${PartSheet} part=${opened} draft=${draft} onDraft=${setDraft} onClose=${() => setOpened(null)} />`}
  `;
}
