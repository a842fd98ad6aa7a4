// What is worth knowing before more parts are made.

import { path } from "../../core/api.js";
import { amend, replan } from "../../core/commands.js";
import { formatSettings } from "../../core/format.js";
import { can, store } from "../../core/store.js";
import { Button, Notice } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Opener } from "../../ui/layout.js";
import { ValuesSheet } from "../../ui/values.js";

function Conditions({ campaign: { id, conditions } }) {
  const sheet = (close) => html`
    <${ValuesSheet} title="Today's conditions" text="They are recorded with each part, and the advice is for them." fields=${conditions}
      onSave=${(values) => amend(path`campaigns/${id}/conditions`, { values })} onClose=${close} />
  `;
  return html`
    <${Notice} tone="plain" icon="thermometer" lead="Today:" text=${formatSettings(conditions)}>
      <${Opener} aria-label="Change today's conditions" disabled=${!can()} sheet=${sheet}>Change<//>
    <//>
  `;
}

export function Hints({ machine: { campaign, round } }) {
  const trial = round.purpose !== "check";
  return html`
    <div class="hints">
      ${campaign.conditions.length > 0 && html`<${Conditions} campaign=${campaign} />`}
      ${trial && round.outdated &&
      html`
        <${Notice} tone="info" icon="lightbulb" text="dialin has learned more since it chose these parts. If nothing is prepared yet, let it choose again.">
          <${Button} busy=${store.pending === "replan"} disabled=${!can()} onClick=${replan}>Choose again<//>
        <//>
      `}
      ${trial && campaign.advice &&
      html`<${Notice} tone="good" icon="flag" text=${campaign.advice}><${Button} href="#recipe">See the recipe<//><//>`}
    </div>
  `;
}
