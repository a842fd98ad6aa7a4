// The steps that end a campaign: check a recipe blind, adopt it, finish.

import { path } from "../../core/api.js";
import { amend } from "../../core/commands.js";
import { formatSettings } from "../../core/format.js";
import { can, may } from "../../core/store.js";
import { Notice } from "../../ui/controls.js";
import { Check, Segments } from "../../ui/fields.js";
import { html, useState } from "../../ui/html.js";
import { Confirm, FormSheet, Opener } from "../../ui/layout.js";

const recipeOf = (settings) => Object.fromEntries(settings.map(({ name, value }) => [name, value]));
export const isSameRecipe = (one, other) => JSON.stringify(recipeOf(one)) === JSON.stringify(recipeOf(other ?? []));

async function decide({ campaign }, decision, request) {
  await amend(path`campaigns/${campaign.id}/${decision}`, request);
  location.hash = "run";
}

const Summary = ({ settings }) => html`<p class="notes">${formatSettings(settings)}</p>`;

/** Holds on to the recipe that it opened with, though the advice may move meanwhile. */
function CheckSheet({ machine, settings: offered, onClose }) {
  const [settings] = useState(offered);
  const [pairs, setPairs] = useState("3");
  return html`
    <${FormSheet} title="Check this recipe blind" action="Begin the check" icon="eye-off" onClose=${onClose}
      onSend=${() => decide(machine, "check", { recipe: recipeOf(settings), pairs: Number(pairs) })}>
      <${Summary} settings=${settings} />
      <p>You make parts with this recipe and with the starting one, and judge them in pairs without knowing which is which.</p>
      <${Segments} label="Pairs to make: more give a surer result" choices=${{ 1: "1 pair", 3: "3 pairs", 5: "5 pairs", 8: "8 pairs" }} value=${pairs} onValue=${setPairs} />
    <//>
  `;
}

function AdoptSheet({ machine, settings: offered, onClose }) {
  const [settings] = useState(offered);
  const [apply, setApply] = useState(false);
  const { check } = machine.campaign;
  const checked = check?.done && isSameRecipe(settings, check.recipe);
  return html`
    <${FormSheet} title="Adopt this recipe?" action="Adopt it" icon="badge-check" onClose=${onClose}
      onSend=${() => decide(machine, "adopt", { recipe: recipeOf(settings), apply })}>
      <${Summary} settings=${settings} />
      <${Notice} tone=${checked && check.verdict === "better" ? "good" : "warn"} icon="eye-off"
        text=${checked ? check.text : "It has not been checked blind against the starting recipe."} />
      <p>This signs it off as the campaign's result, and finishes the campaign.</p>
      <${Check} checked=${apply} onChange=${setApply} hint="Otherwise the old production settings are put back.">Leave it on the machine<//>
    <//>
  `;
}

export function CheckButton({ look, stale, ...props }) {
  const sheet = (close) => html`<${CheckSheet} ...${props} onClose=${close} />`;
  return may("operator") && html`<${Opener} look=${look} icon="eye-off" disabled=${stale || !can("check")} sheet=${sheet}>Check it blind<//>`;
}

export function AdoptButton({ look, stale, ...props }) {
  const sheet = (close) => html`<${AdoptSheet} ...${props} onClose=${close} />`;
  return may("engineer") && html`<${Opener} look=${look} icon="badge-check" disabled=${stale || !can("adopt")} sheet=${sheet}>Adopt<//>`;
}

export function FinishButton({ machine, look }) {
  if (!may("operator") || !machine.actions.includes("finish")) return null;
  return html`
    <${Confirm} look=${look} icon="flag" disabled=${!can("finish")} question="Finish this campaign?" action="Finish the campaign"
      text="The machine's production settings will be put back. Every part and answer is kept, and you can carry on later."
      onSend=${() => decide(machine, "finish")}>Finish<//>
  `;
}
