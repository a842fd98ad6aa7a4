// Arming, starting, and watching a round's parts being made.

import { start } from "../../core/commands.js";
import { count } from "../../core/format.js";
import { can, store } from "../../core/store.js";
import { CardGrid } from "../../ui/card-grid.js";
import { Button, Meter } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { StatusBadge } from "../../ui/parts.js";
import { ArmButton, FrameButton, UndoButton } from "./buttons.js";

const CARD = { narrowest: 150, widest: 280, shortest: 120, aspect: 2, footer: 150 };

const isUnderWay = (part) => part.status === "setting" || part.status === "running";
const isToCome = (part) => part.status === "planned" || isUnderWay(part);

function nextMove(machine) {
  if (store.link === "away") return "Arm and Start need the link to dialin.";
  if (!machine.connected) return "Waiting for the machine to come back.";
  if (!machine.armed) return "Check that the machine is ready, then arm it. Arming starts nothing.";
  if (store.pending === "frame") return "Tracing the row with the beam off.";
  if (machine.actions.includes("frame")) return "Frame traces the row from where the head is, with the beam off.";
  return "Stand clear, then press Start.";
}

function StartActions({ machine }) {
  return html`
    <${ArmButton} machine=${machine} />
    <p class="soft next-move">${nextMove(machine)}</p>
    <${FrameButton} machine=${machine} />
    <${Button} look="large go" icon="play" busy=${store.pending === "start"} disabled=${!can("start")} onClick=${() => start(machine.round)}>Start<//>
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
    <${CardGrid} shape=${CARD}>
      ${[...parts].sort((a, b) => a.position - b.position).map(
        (part) => html`
          <li key=${part.id} class="card round-part ${part.status}">
            ${parts.length > 1 && html`<span class="eyebrow">Place ${part.position}</span>`}
            <span class="code">${part.code}</span>
            <${StatusBadge} status=${part.status} />
          </li>
        `,
      )}
    <//>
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
    <${Screen} title=${title} hint="Round ${machine.campaign.answers + 1}. Label each part with its code."
      tools=${html`<${UndoButton} machine=${machine} />`} actions=${actions}>
      <${RoundParts} parts=${parts} />
    <//>
  `;
}
