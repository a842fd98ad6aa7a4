// Scenes in which the operator has little or nothing to do.

import { resume } from "../../core/commands.js";
import { count } from "../../core/format.js";
import { can, store } from "../../core/store.js";
import { Button, Meter } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Message, Screen } from "../../ui/layout.js";
import { Adopted } from "../recipe/index.js";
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
  const heldUp = store.queued.some((entry) => entry.heldUp);
  if (store.link === "live" && !heldUp) {
    return html`<${Message} icon="check" title="Saving your answer"><${Meter} label="Saving your answer" /><//>`;
  }
  return html`
    <${Message} icon="cloud-upload" tone="warn" title="Your answer is kept on this tablet"
      text="It will be sent by itself as soon as dialin can take it. There is no need to answer again." />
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

function ResumeButton({ look, campaign }) {
  return html`<${Button} look=${look} icon="play" busy=${store.pending === "resume"} disabled=${!can("resume")} onClick=${() => resume(campaign)}>Carry on<//>`;
}

export function Paused({ machine }) {
  const actions = html`<${Button} look="large" href="#setup">Other campaigns<//><${ResumeButton} look="large primary" campaign=${machine.campaign} />`;
  return html`<${Message} icon="pause" tone="plain" title="This campaign is paused" text="The machine is free for production." actions=${actions} />`;
}

export function Finished({ machine }) {
  const { parts, answers, adopted } = machine.campaign;
  const [title, took] = ["This campaign is finished", `It took ${count(parts, "part")} and ${count(answers, "answer")}.`];
  const actions = html`
    <${ResumeButton} look="large" campaign=${machine.campaign} />
    <${Button} look="large primary" href=${adopted ? "#setup" : "#recipe"}>${adopted ? "Other campaigns" : "See the recipe"}<//>
  `;
  if (adopted) return html`<${Screen} title=${title} hint=${took} actions=${actions}><${Adopted} machine=${machine} /><//>`;
  return html`<${Message} icon="flag" tone="good" title=${title} text=${took} actions=${actions} />`;
}
