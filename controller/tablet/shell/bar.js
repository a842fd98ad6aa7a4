import { disarm, stop } from "../core/commands.js";
import { can, store } from "../core/store.js";
import { Button } from "../ui/controls.js";
import { html } from "../ui/html.js";

function condition(machine) {
  if (store.link === "away") return ["bad", "No link"];
  if (store.link === "connecting") return ["plain", "Connecting"];
  if (!machine.connected) return ["bad", "Machine away"];
  if (machine.step) return ["warn", "Needs you"];
  if (machine.phase === "making") return ["good", "Running"];
  return machine.armed ? ["warn", "Armed"] : ["plain", "Disarmed"];
}

export function Bar({ machine }) {
  return html`
    <header class="bar">
      <img class="logo" src="logo.svg" alt="dialin" />
      ${machine && html`<${MachineControls} machine=${machine} />`}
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
    ${machine.armed && machine.actions.includes("disarm") &&
    html`
      <${Button} icon="lock" aria-label="Disarm" busy=${store.pending === "disarm"} disabled=${!can("disarm")} onClick=${disarm}>
        <span class="roomy">Disarm</span>
      <//>
    `}
    <${Button} look="danger stop" icon="square" busy=${store.stop === "sending"} onClick=${stop}>Stop<//>
  `;
}
