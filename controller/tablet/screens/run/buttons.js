// Buttons that several scenes share.

import { path } from "../../core/api.js";
import { amend, arm, replyToStep, undo } from "../../core/commands.js";
import { can, store } from "../../core/store.js";
import { Button } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Confirm } from "../../ui/layout.js";

export function UndoButton({ machine }) {
  const answer = machine.campaign.last_answer;
  if (!answer || !machine.actions.includes("undo")) return null;
  return html`
    <${Button} look="undo" icon="undo-2" aria-label="Undo last answer" busy=${store.pending === "undo"}
      disabled=${!can("undo")} onClick=${() => undo(answer)}>
      <span class="roomy">Undo</span>
    <//>
  `;
}

const moveOn = () => amend(path`campaigns/${store.machine.campaign.id}/replan`);

export function LeaveCheck() {
  return html`
    <${Confirm} icon="x" aria-label="Leave the check" disabled=${!can()} question="Leave the blind check?" action="Leave it"
      text="The campaign goes back to looking for a better recipe." onSend=${moveOn}><span class="roomy">Leave</span><//>
  `;
}

export function LeavePlate({ unjudged }) {
  return html`
    <${Confirm} icon="skip-forward" aria-label="Next plate" disabled=${!can()} question="Go on to the next plate?" action="Plan the next plate"
      text="Parts of this one not yet judged: ${unjudged}. Lab numbers can be added at any time, under History." onSend=${moveOn}>
      <span class="roomy">Next plate</span>
    <//>
  `;
}

/** Keeps its place once the machine is armed, so that no other button slides under the finger. */
export function ArmButton({ machine }) {
  if (machine.armed) return html`<${Button} look="large armed" icon="lock-open" disabled>Armed<//>`;
  return html`
    <${Button} look="large primary" icon="power" busy=${store.pending === "arm"} disabled=${!can("arm")} onClick=${arm}>Arm<//>
  `;
}

/** Pass `values` as null while a typed value cannot be read. */
export function DoneButton({ step, values = {}, children }) {
  return html`
    <${Button} look="large primary" icon="check" busy=${store.pending === "done"} disabled=${!can() || !values}
      onClick=${() => replyToStep(step, "done", values)}>${children}<//>
  `;
}
