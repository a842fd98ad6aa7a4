// Buttons that several scenes share.

import { arm, frame, undo } from "../../core/commands.js";
import { can, store } from "../../core/store.js";
import { Button } from "../../ui/controls.js";
import { html } from "../../ui/html.js";

export function UndoButton({ machine }) {
  const answer = machine.campaign.last_answer;
  if (!answer || !machine.actions.includes("undo")) return null;
  return html`
    <${Button} look="undo" icon="undo-2" aria-label="Undo last answer" busy=${store.pending === "undo"}
      disabled=${!can("undo")} onClick=${() => undo(answer)}>
      <span>Undo<span class="roomy"> last answer</span></span>
    <//>
  `;
}

export function FrameButton({ machine }) {
  const framing = store.pending === "frame";
  if (!framing && !machine.actions.includes("frame")) return null;
  return html`
    <${Button} look="large frame" icon="scan" busy=${framing} disabled=${!can("frame")} onClick=${() => frame(machine.round)}>Frame<//>
  `;
}

/** Keeps its place once the machine is armed, so that no other button slides under the finger. */
export function ArmButton({ machine }) {
  if (machine.armed) return html`<${Button} look="large armed" icon="lock-open" disabled>Armed<//>`;
  return html`
    <${Button} look="large primary" icon="power" busy=${store.pending === "arm"} disabled=${!can("arm")} onClick=${arm}>Arm<//>
  `;
}
