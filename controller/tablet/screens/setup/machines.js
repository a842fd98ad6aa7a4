import { path } from "../../core/api.js";
import { may, store } from "../../core/store.js";
import { Badge, Button, Icon } from "../../ui/controls.js";
import { useResource, useTicks } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { conditionOf } from "../../ui/parts.js";

export const addressOf = (machine) => `?${new URLSearchParams({ machine: machine.id })}#run`;

export function Machines({ machine, tabs }) {
  const machines = useResource(path`machines`, useTicks(3)).data ?? store.machines;
  const missing = machines.length ? "Choose a machine." : "There is no machine yet. An engineer adds the first from a preset.";
  const tools = may("engineer") && html`<${Button} look=${!machines.length && "primary"} icon="plus" href="#setup/new">Add a machine<//>`;
  return html`
    <${Screen} title="Setup" hint=${machine ? "Stop acts on the machine named at the top." : missing} tabs=${tabs} tools=${tools}>
      ${machines.map((other) => {
        const [tone, text] = conditionOf(other);
        return html`
          <a class="card row machine-link" href=${addressOf(other)}>
            <div class="grow"><h2>${other.name}</h2><p class="soft">${other.campaign.name}${other.id === machine?.id && " · on show"}</p></div>
            <${Badge} tone=${tone}>${text}<//>
            <${Icon} name="chevron-right" />
          </a>
        `;
      })}
    <//>
  `;
}
