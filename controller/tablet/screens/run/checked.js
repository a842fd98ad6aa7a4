// The result of the blind check, and the choice that follows it.

import { replan } from "../../core/commands.js";
import { can, store } from "../../core/store.js";
import { Button } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Panel, Screen } from "../../ui/layout.js";
import { AdoptButton, FinishButton } from "../recipe/decisions.js";
import { Settings } from "../recipe/settings.js";
import { UndoButton } from "./buttons.js";

const TITLES = { better: "The new recipe won", worse: "The starting recipe won", unclear: "There is no clear winner" };

export function Checked({ machine }) {
  const { verdict, text, recipe, wins, losses, pairs } = machine.campaign.check;
  const [onward, again] = verdict === "better" ? ["primary", "plain"] : ["plain", "primary"];
  const actions = html`
    <${FinishButton} look="large plain" machine=${machine} />
    <${Button} look="large ${again}" busy=${store.pending === "replan"} disabled=${!can()} onClick=${replan}>Keep looking<//>
    <${AdoptButton} look="large ${onward}" machine=${machine} settings=${recipe} />
  `;
  const score = { "New recipe": wins, "Starting recipe": losses, Neither: pairs - wins - losses };
  return html`
    <${Screen} title=${TITLES[verdict]} hint=${text} tools=${html`<${UndoButton} machine=${machine} />`} actions=${actions}>
      <div class="columns">
        <${Panel} title="Which was picked, blind">
          <dl class="score">${Object.entries(score).map(([side, times]) => html`<div><dt>${side}</dt><dd>${times}</dd></div>`)}</dl>
        <//>
        <${Panel} title="The new recipe"><${Settings} settings=${recipe} /><//>
      </div>
    <//>
  `;
}
