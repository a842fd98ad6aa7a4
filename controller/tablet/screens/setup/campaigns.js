// A machine's campaigns, and what a new one can start from.

import { path } from "../../core/api.js";
import { pause, resume } from "../../core/commands.js";
import { count, formatDay, formatList, labelled } from "../../core/format.js";
import { can, may, store } from "../../core/store.js";
import { Badge, Button, Option, Refusal } from "../../ui/controls.js";
import { useResource } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Panel, Screen } from "../../ui/layout.js";

const STATUS = {
  running: { tone: "good", icon: "play", text: "Active" },
  paused: { tone: "plain", icon: "pause", text: "Paused" },
  finished: { tone: "info", icon: "flag", text: "Finished" },
};

export function useCampaigns(machine) {
  const { revision, status } = machine?.campaign ?? {};
  const resource = useResource(machine && path`machines/${machine.id}/campaigns`, `${revision}.${status}`);
  return { ...resource, campaigns: resource.data?.toReversed() ?? [] };
}

const story = ({ parts, answers, opened }) => `${count(parts, "part")} and ${count(answers, "answer")} since ${formatDay(opened)}`;

function Campaign({ campaign }) {
  const { id, name, status, adopted } = campaign;
  const { text, ...look } = STATUS[status];
  const control =
    status === "running"
      ? html`<${Button} icon="pause" aria-label="Pause ${name}" busy=${store.pending === "pause"} disabled=${!can("pause")} onClick=${pause}>Pause<//>`
      : html`<${Button} icon="play" aria-label="Resume ${name}" disabled=${!can()} onClick=${() => resume(campaign)}>Resume<//>`;
  return html`
    <li>
      <div class="grow"><h2>${name}</h2><p class="soft small">${story(campaign)}</p></div>
      <${Badge} ...${look}>${adopted ? "Recipe adopted" : text}<//>
      <div class="row">
        <${Button} icon="file-text" aria-label="Report on ${name}" href=${path`campaigns/${id}/report.html`} download><span class="roomy">Report</span><//>
        ${may("engineer") && html`<${Button} icon="pencil" aria-label="Edit ${name}" href="#setup/edit/${id}">Edit<//>`}
        ${may("operator") && control}
      </div>
    </li>
  `;
}

export function Campaigns({ machine, tabs }) {
  const { campaigns, error } = useCampaigns(machine);
  const tools = may("engineer") && html`<${Button} look="primary" icon="plus" href="#setup/new">New campaign<//>`;
  return html`
    <${Screen} title="Setup" hint="One campaign has the machine at a time. Resuming another pauses it." tabs=${tabs} tools=${tools}>
      <${Refusal} text=${error?.message} />
      <ul class="card lines">${campaigns.map((campaign) => html`<${Campaign} key=${campaign.id} campaign=${campaign} />`)}</ul>
    <//>
  `;
}

export function Sources({ machine }) {
  const { campaigns } = useCampaigns(machine);
  const { data: presets = [], error } = useResource(path`presets`);
  const settingsOf = ({ settings }) => formatList(labelled(settings).map(({ label }) => label));
  return html`
    <${Screen} title="New campaign" hint="Pick the closest. You change the details next." tools=${html`<${Button} icon="arrow-left" href="#setup">Back<//>`}>
      ${machine &&
      html`
        <${Panel} title="Like an earlier one on ${machine.name}" hint="For a new material or job. dialin can carry over what it has learned.">
          <div class="tiles">
            ${campaigns.map((campaign) => html`<${Option} icon="copy" href="#setup/copy/${campaign.id}" title=${campaign.name} meaning=${story(campaign)} />`)}
          </div>
        <//>
      `}
      <${Panel} title="From a preset" hint="For any machine that you set by hand. It needs no connection.">
        <${Refusal} text=${error?.message} />
        <div class="tiles">
          ${presets.map(({ id, name, job }) => html`<${Option} icon="hand" href="#setup/preset/${id}" title=${name} meaning=${settingsOf(job)} />`)}
        </div>
      <//>
    <//>
  `;
}
