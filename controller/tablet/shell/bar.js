import { disarm, stop } from "../core/commands.js";
import { can, may, store } from "../core/store.js";
import { Button } from "../ui/controls.js";
import { html } from "../ui/html.js";
import { conditionOf } from "../ui/parts.js";

function condition(machine) {
  if (store.link === "away") return ["bad", "No link"];
  if (store.link === "broken") return ["bad", "Fault"];
  return store.link === "live" ? conditionOf(machine) : ["plain", "Connecting"];
}

export function Bar({ machine }) {
  return html`
    <header class="bar">
      <img class="logo" src="logo.svg" alt="dialin" />
      ${machine ? html`<${MachineControls} machine=${machine} />` : html`<div class="bar-title"><strong>dialin</strong></div>`}
    </header>
  `;
}

function MachineControls({ machine }) {
  const [tone, text] = condition(machine);
  return html`
    <div class="bar-title">
      <strong>${machine.name}</strong>
      <span class="bar-campaign">${machine.campaign.name}${machine.simulated && " · simulated machine"}</span>
      <span class="lamp tone-${tone}" role="status">${text}</span>
    </div>
    ${machine.armed && machine.actions.includes("disarm") && may("operator") &&
    html`
      <${Button} icon="lock" aria-label="Disarm" busy=${store.pending === "disarm"} disabled=${!can("disarm")} onClick=${disarm}>
        <span class="roomy">Disarm</span>
      <//>
    `}
    <${Button} look="danger stop" icon="square" busy=${store.stop === "sending"} onClick=${stop}>Stop<//>
  `;
}
