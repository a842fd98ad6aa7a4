// Scenes in which the operator has little or nothing to do.

import { resume } from "../../core/commands.js";
import { count } from "../../core/format.js";
import { can, store } from "../../core/store.js";
import { Button, Meter } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Message } from "../../ui/layout.js";
import { ArmButton, UndoButton } from "./buttons.js";

export function Preparing({ machine }) {
  const { done, total } = machine.engine;
  return html`
    <${Message} icon="power" title="Getting ready"
      text="The first start on a PC takes a minute or two, while dialin compiles its engine. Later starts are quick.">
      <${Meter} label="Getting ready" done=${done} total=${total} />
      <p class="eyebrow">${total ? `Step ${Math.min(done + 1, total)} of ${total}` : "Starting"}</p>
    <//>
  `;
}

export function Thinking({ machine }) {
  const text = machine.campaign.answers ? "Your answers are saved, and dialin is learning from them." : null;
  return html`
    <${Message} icon="target" title="Choosing the next parts" text=${text}>
      <${Meter} label="Choosing the next parts" />
      <${UndoButton} machine=${machine} />
    <//>
  `;
}

export function AnswerQueued() {
  if (store.link === "live") {
    return html`<${Message} icon="check" title="Saving your answer"><${Meter} label="Saving your answer" /><//>`;
  }
  return html`
    <${Message} icon="cloud-upload" tone="warn" title="Your answer is kept on this tablet"
      text="It will be sent by itself when the link is back. There is no need to answer again." />
  `;
}

export function Restoring({ machine }) {
  if (machine.armed) {
    const title = "Putting the production settings back";
    return html`<${Message} icon="undo-2" title=${title}><${Meter} label=${title} /><//>`;
  }
  return html`
    <${Message} icon="undo-2" tone="warn" title="The machine still has trial settings"
      text="Arm it, and dialin will put the production settings back. No part will be started."
      actions=${html`<${ArmButton} machine=${machine} />`} />
  `;
}

export function Finished({ machine }) {
  const { parts, answers } = machine.campaign;
  const actions = html`
    <${Button} look="large" busy=${store.pending === "resume"} disabled=${!can("resume")} onClick=${resume}>Carry on<//>
    <${Button} look="large primary" icon="award" href="#recipe">See the recipe<//>
  `;
  return html`
    <${Message} icon="flag" tone="good" title="This campaign is finished"
      text="It took ${count(parts, "part")} and ${count(answers, "answer")}." actions=${actions} />
  `;
}
