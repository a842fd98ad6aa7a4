// Arming, starting, and watching a round's parts being made.

import { frame, start } from "../../core/commands.js";
import { count } from "../../core/format.js";
import { can, store } from "../../core/store.js";
import { Button, Meter } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { StatusBadge } from "../../ui/parts.js";
import { ArmButton, UndoButton } from "./buttons.js";

const isUnderWay = (part) => part.status === "setting" || part.status === "running";
const isToCome = (part) => part.status === "planned" || isUnderWay(part);

function nextMove(machine) {
  if (store.link === "away") return "Arm and Start need the link to dialin.";
  if (!machine.connected) return "Waiting for the machine to come back.";
  if (!machine.armed) return "Check that the machine is ready, then arm it. Arming starts nothing.";
  if (machine.actions.includes("frame")) return "Jog the head to the row's origin. Frame traces the row with the beam off.";
  return "Stand clear, then press Start.";
}

function StartActions({ machine }) {
  const { round, actions } = machine;
  return html`
    <${ArmButton} machine=${machine} />
    <p class="soft next-move">${nextMove(machine)}</p>
    ${actions.includes("frame") &&
    html`<${Button} look="large frame" icon="scan" busy=${store.pending === "frame"} disabled=${!can("frame")} onClick=${() => frame(round)}>Frame<//>`}
    <${Button} look="large go" icon="play" busy=${store.pending === "start"} disabled=${!can("start")} onClick=${() => start(round)}>Start<//>
  `;
}

function Progress({ parts }) {
  const done = parts.filter((part) => !isToCome(part)).length;
  return html`
    <div class="progress">
      <strong>${done} of ${parts.length} done</strong>
      <${Meter} label="Parts done" done=${done} total=${parts.length > 1 ? parts.length : 0} />
    </div>
  `;
}

function RoundParts({ parts }) {
  return html`
    <ol class="round">
      ${[...parts].sort((a, b) => a.position - b.position).map(
        (part) => html`
          <li key=${part.id} class="card round-part ${part.status}">
            <span class="eyebrow">Place ${part.position}</span>
            <span class="code">${part.code}</span>
            <${StatusBadge} status=${part.status} />
          </li>
        `,
      )}
    </ol>
  `;
}

export function Round({ machine }) {
  const { parts } = machine.round;
  const left = parts.filter(isToCome).length;
  const current = parts.find(isUnderWay);
  const making = machine.phase === "making";
  const title = making
    ? current ? `Making part ${current.code}` : "The machine is working"
    : `Ready to make ${count(left, left < parts.length ? "more part" : "part")}`;
  const actions = making ? html`<${Progress} parts=${parts} />` : html`<${StartActions} machine=${machine} />`;
  return html`
    <${Screen} title=${title} hint="Round ${machine.campaign.answers + 1}. Keep each part with its code: you may be shown it again."
      tools=${html`<${UndoButton} machine=${machine} />`} actions=${actions}>
      <${RoundParts} parts=${parts} />
    <//>
  `;
}
