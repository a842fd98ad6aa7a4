// The best recipe so far, or a few trade-offs, beside the one that the campaign began with.

import { count, formatEstimate, formatLimits } from "../../core/format.js";
import { Badge, Button, Notice } from "../../ui/controls.js";
import { useRecommendation } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Loading, Message, Panel, Screen } from "../../ui/layout.js";
import { Specimen } from "../../ui/parts.js";
import { RecipeFile, ReportFile, useFiles } from "../files/index.js";
import { AdoptButton, CheckButton, FinishButton, isSameRecipe } from "./decisions.js";
import { Settings } from "./settings.js";

function Prediction({ outcome }) {
  const { label, unit, value, least, most } = outcome;
  const estimate = (number) => formatEstimate(number, most - least);
  const notes = [least < most && `likely ${estimate(least)} to ${estimate(most)}`, formatLimits(outcome)].filter(Boolean);
  return html`
    <div>
      <dt class="setting-name">${label}</dt>
      <dd><strong>${estimate(value)} ${unit}</strong> <span class="soft small">${notes.join("; ")}</span></dd>
    </div>
  `;
}

function RecipeCard({ machine, title, recipe, start, stale }) {
  const { part, nearest, settings, sureness, outcomes } = recipe;
  const shown = part ?? nearest;
  const made = part
    ? html`<${Badge} tone="good" icon="check">Made as part ${part.code}<//>`
    : html`<${Badge}>${nearest ? `Closest to part ${nearest.code}` : "Not made yet"}<//>`;
  const checkable = start && !isSameRecipe(settings, start);
  return html`
    <${Panel} look="recipe" title=${title} tools=${made}>
      <div class="recipe-body">
        <${Settings} settings=${settings} start=${start} windows=${recipe.window} />
        <div class="stack">
          <p>${sureness}</p>
          ${outcomes.length > 0 && html`<dl class="predictions">${outcomes.map((outcome) => html`<${Prediction} outcome=${outcome} />`)}</dl>`}
          ${shown && html`<${Specimen} part=${shown} />`}
          <div class="row decisions">
            ${checkable && html`<${CheckButton} look="primary" machine=${machine} settings=${settings} stale=${stale} />`}
            <${AdoptButton} machine=${machine} settings=${settings} stale=${stale} />
          </div>
        </div>
      </div>
    <//>
  `;
}

export function Adopted({ machine }) {
  const { adopted, check } = machine.campaign;
  const checked = check?.done && isSameRecipe(adopted, check.recipe);
  const files = useFiles(machine);
  return html`
    <${Panel} look="flagged tone-good" title="The adopted recipe" hint=${checked ? check.text : "It was not checked blind."}>
      <div class="recipe-body">
        <${Settings} settings=${adopted} />
        <div class="stack"><${RecipeFile} files=${files} /><${ReportFile} files=${files} /></div>
      </div>
    <//>
  `;
}

export function Recommendation({ machine }) {
  const resource = useRecommendation(machine);
  const finish = html`<${FinishButton} machine=${machine} />`;
  if (!resource.data) return html`<${Loading} resource=${resource} icon="award" title="Working out the best recipe" />`;

  const { recipes, start, answers, criteria_text, advice } = resource.data;
  if (!recipes.length) {
    return html`
      <${Message} icon="award" tone="plain" title="No recipe yet" text="Judge the first parts, and the best recipe so far will appear here.">
        <div class="row"><${Button} look="primary" icon="play" href="#run">Go to the run<//>${finish}</div>
      <//>
    `;
  }
  const tradeOffs = recipes.length > 1;
  const basis = `From ${count(machine.campaign.parts, "part")} and ${count(answers, "answer")}. ${criteria_text}`;
  return html`
    <${Screen} title=${tradeOffs ? "The best trade-offs so far" : "The best recipe so far"} tools=${finish}
      hint=${resource.status ?? basis}>
      ${machine.campaign.adopted && html`<${Adopted} machine=${machine} />`}
      ${advice && html`<${Notice} tone=${advice.stop ? "good" : "info"} icon=${advice.stop ? "flag" : "lightbulb"} text=${advice.text} />`}
      <div class="recipes" aria-busy=${resource.behind}>
        ${recipes.map(
          (recipe, index) => html`<${RecipeCard} machine=${machine} title=${tradeOffs ? `Trade-off ${index + 1}` : "Recommended"} recipe=${recipe} start=${start} stale=${resource.stale} />`,
        )}
      </div>
    <//>
  `;
}
