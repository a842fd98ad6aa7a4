// What the operator must know on any screen, gravest first.

import { count } from "../core/format.js";
import { store, update } from "../core/store.js";
import { Button, Notice } from "../ui/controls.js";
import { html } from "../ui/html.js";

const STOPS_WORK = ["disk_full", "locked", "damaged", "unwritable"];

function ServiceAway({ waiting }) {
  const answers = waiting ? `${count(waiting, "answer")} will be sent when it is back.` : "Trying again.";
  return html`
    <${Notice} tone="bad" icon="wifi-off" lead="This tablet cannot reach dialin."
      text="${answers} Check the Wi-Fi and the PC. To stop the machine, use its own stop button." />
  `;
}

function MachineNotices({ machine, onRunScreen }) {
  const problem = machine.link_problem;
  return html`
    ${machine.faults.map(({ code, message, advice }) => html`<${Notice} tone=${STOPS_WORK.includes(code) ? "bad" : "warn"} icon="hard-drive" lead=${message} text=${advice} />`)}
    ${!machine.connected &&
    html`<${Notice} tone="bad" icon="unplug" lead="dialin cannot reach the machine, so it cannot stop it." text=${problem} />`}
    ${machine.notice && machine.notice !== problem && html`<${Notice} tone="warn" text=${machine.notice} />`}
    ${machine.step && !onRunScreen &&
    html`
      <${Notice} tone="warn" icon="hand" lead="The machine needs you." text=${machine.step.text}>
        <${Button} href="#run">Show me<//>
      <//>
    `}
  `;
}

export function Notices({ machine, onRunScreen }) {
  const { link, message, queued, stop } = store;
  const dismissStop = () => update({ stop: null });
  // The service cannot vouch that the machine has stopped, and has its own words when it knows better.
  const stopSent = stop === "sent" && link === "live" && machine.connected && !machine.armed && !machine.step && !machine.notice;
  return html`
    <div class="notices" role="alert">
      ${stop === "failed" &&
      html`<${Notice} tone="alarm" lead="Stop may not have reached the machine." text="Press the machine's own stop button." onDismiss=${dismissStop} />`}
      ${link === "broken" && html`<${Notice} tone="bad" icon="hard-drive" text=${store.trouble} />`}
      ${link === "away" && html`<${ServiceAway} waiting=${queued.length} />`}
      ${link === "live" && machine && html`<${MachineNotices} machine=${machine} onRunScreen=${onRunScreen} />`}
      ${stopSent && html`<${Notice} tone="info" icon="lock" lead="Stop sent." text="The machine is disarmed." onDismiss=${dismissStop} />`}
      ${message && html`<${Notice} ...${message} onDismiss=${() => update({ message: null })} />`}
    </div>
  `;
}
