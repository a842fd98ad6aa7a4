// Arming, starting, and watching a round's parts being made.

import { start } from "../../core/commands.js";
import { count } from "../../core/format.js";
import { can, may, store } from "../../core/store.js";
import { CardGrid } from "../../ui/card-grid.js";
import { Button, Meter } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { PART_STATUS, StatusBadge } from "../../ui/parts.js";
import { ArmButton, LeaveCheck, UndoButton } from "./buttons.js";
import { Hints } from "./hints.js";
import { MoveButtons } from "./moves.js";

const CARD = { narrowest: 150, widest: 280, shortest: 120, aspect: 2, footer: 150 };

const isUnderWay = (part) => part.status === "setting" || part.status === "running";
const isToCome = (part) => part.status === "planned" || isUnderWay(part);

function nextMove(machine) {
  if (store.link === "away") return "Arm and Start need the link to dialin.";
  if (!may("operator")) return "This device may only look.";
  if (!machine.connected) return "Waiting for the machine to come back.";
  if (!machine.armed) return "Check that the machine is ready, then arm it. Arming starts nothing.";
  if (store.pending === "frame") return "Tracing the row with the beam off.";
  if (machine.moves?.frame) return "Move the head to free sheet, then Frame the row. The beam stays off.";
  return "Stand clear, then press Start.";
}

function StartActions({ machine }) {
  return html`
    <${ArmButton} machine=${machine} />
    <p class="soft next-move">${nextMove(machine)}</p>
    <${MoveButtons} machine=${machine} />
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

const LARGEST_ROW = 8; // more parts than this are drawn as they lie on the plate

function Plate({ round: { parts, columns } }) {
  const place = ({ position }) => ({ gridRow: `${Math.ceil(position / columns)}`, gridColumn: `${((position - 1) % columns) + 1}` });
  return html`
    <ul class="card plate" style=${{ "--columns": columns }} aria-label="Map of the plate">
      ${parts.map(
        (part) => html`
          <li key=${part.id} class="tone-${PART_STATUS[part.status].tone}" style=${place(part)}>
            <span class="small">${part.position}</span><span class="code">${part.code}</span><span class="unseen">${PART_STATUS[part.status].text}</span>
          </li>
        `,
      )}
    </ul>
  `;
}

function RoundParts({ round }) {
  const { parts } = round;
  if (parts.length > LARGEST_ROW) return html`<${Plate} round=${round} />`;
  return html`
    <${CardGrid} shape=${CARD}>
      ${parts.toSorted((a, b) => a.position - b.position).map(
        (part) => html`
          <li key=${part.id} class="card round-part ${part.status}">
            ${round.columns > 1 && html`<span class="eyebrow">Place ${part.position}</span>`}
            <span class="code">${part.code}</span>
            <${StatusBadge} status=${part.status} />
          </li>
        `,
      )}
    <//>
  `;
}

export function Round({ machine }) {
  const { parts, number, purpose } = machine.round;
  const left = parts.filter(isToCome).length;
  const current = parts.find(isUnderWay);
  const making = machine.phase === "making";
  const title = making
    ? current ? `Making part ${current.code}` : "The machine is working"
    : `Ready to make ${count(left, left < parts.length ? "more part" : "part")}`;
  const actions = making ? html`<${Progress} parts=${parts} />` : html`<${StartActions} machine=${machine} />`;
  const checking = purpose === "check";
  const plan = html`<${Button} icon="list" href="#run/plan" aria-label="Settings and files"><span class="roomy">Settings</span><//>`;
  const tools = html`${!making && (checking ? html`<${LeaveCheck} />` : plan)}<${UndoButton} machine=${machine} />`;
  return html`
    <${Screen} title=${title} hint="${checking ? "Blind check" : `Round ${number}`}. Label each part with its code." tools=${tools} actions=${actions}>
      ${!making && html`<${Hints} machine=${machine} />`}
      <${RoundParts} round=${machine.round} />
    <//>
  `;
}
