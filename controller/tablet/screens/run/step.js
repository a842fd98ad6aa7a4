// Something that a person must do or tell before the work goes on.

import { replyToStep } from "../../core/commands.js";
import { count } from "../../core/format.js";
import { can, store } from "../../core/store.js";
import { Option } from "../../ui/controls.js";
import { Check } from "../../ui/fields.js";
import { html, useState } from "../../ui/html.js";
import { Message, Screen } from "../../ui/layout.js";
import { FAULT_MEANING, PART_STATUS } from "../../ui/parts.js";
import { DoneButton } from "./buttons.js";
import { HandSettings } from "./hand-settings.js";
import { MoveButtons } from "./moves.js";

const KINDS = {
  confirm: { title: "Check before going on", done: "Yes, go on", icon: "eye" },
  start: { title: "Start the machine yourself", done: "Done", icon: "hand" },
  stop: { title: "Stop the machine yourself", done: "It has stopped", icon: "hand", tone: "bad" },
};

const OUTCOMES = {
  made: { ...PART_STATUS.made, text: "Yes, it was made", meaning: "It is whole, and can be judged." },
  failed: { ...PART_STATUS.failed, meaning: FAULT_MEANING.failed },
  mishap: { ...PART_STATUS.mishap, meaning: FAULT_MEANING.mishap },
  not_started: { icon: "clock", tone: "plain", text: "It never started", meaning: "It goes back among the parts to make." },
};

function Outcome({ step }) {
  const [forAll, setForAll] = useState(false);
  return html`
    <${Screen} title="Was part ${step.part} made?" hint=${step.text}>
      ${step.others > 0 && html`<${Check} checked=${forAll} onChange=${setForAll}>The same goes for the ${count(step.others, "other part")}<//>`}
      <div class="outcomes">
        ${step.replies.map((reply) => {
          const { icon, tone, text, meaning } = OUTCOMES[reply];
          return html`
            <${Option} tone=${tone} icon=${icon} title=${text} meaning=${meaning} busy=${store.pending === reply}
              disabled=${!can()} onClick=${() => replyToStep(step, reply, { for_all: forAll })} />
          `;
        })}
      </div>
    <//>
  `;
}

export function Step({ machine }) {
  const { step } = machine;
  if (step.kind === "outcome") return html`<${Outcome} step=${step} />`;
  if (step.kind === "set" || step.kind === "restore") return html`<${HandSettings} machine=${machine} />`;
  const { title, done, icon, tone = "warn" } = KINDS[step.kind];
  return html`
    <${Message} icon=${icon} tone=${tone} title=${title} actions=${html`<${MoveButtons} machine=${machine} /><${DoneButton} step=${step}>${done}<//>`}>
      <p class="instruction">${step.text}</p>
      <div class="step-parts">${step.part?.split(", ").map((code) => html`<span class="card code">${code}</span>`)}</div>
    <//>
  `;
}
