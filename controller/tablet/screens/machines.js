import { store } from "../core/store.js";
import { Badge, Icon } from "../ui/controls.js";
import { html } from "../ui/html.js";
import { Screen } from "../ui/layout.js";

export function Machines({ machine }) {
  const hint = machine ? "Stop acts on the machine named at the top." : "This service does not run the machine that this page was showing.";
  return html`
    <${Screen} title="Choose a machine" hint=${hint}>
      ${store.machines.map(
        ({ id, name, campaign }) => html`
          <a class="card machine-link" href="?${new URLSearchParams({ machine: id })}">
            <div><h2>${name}</h2><p class="soft">${campaign.name}</p></div>
            ${id === machine?.id && html`<${Badge} tone="info">On show<//>`}
            <${Icon} name="chevron-right" />
          </a>
        `,
      )}
    <//>
  `;
}
