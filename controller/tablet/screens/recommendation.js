// The best recipe so far, beside the one that the campaign began with.

import { path } from "../core/api.js";
import { finish } from "../core/commands.js";
import { count, formatQuantity } from "../core/format.js";
import { can } from "../core/store.js";
import { Badge, Button } from "../ui/controls.js";
import { useResource } from "../ui/hooks.js";
import { classes, html, useState } from "../ui/html.js";
import { Loading, Message, Screen, Sheet } from "../ui/layout.js";
import { Quantity, Specimen } from "../ui/parts.js";

function SettingRow({ setting, start }) {
  const before = start?.find(({ name }) => name === setting.name);
  return html`
    <div class=${classes("recipe-setting", setting.changed && "changed")}>
      <dt class="setting-name">${setting.label}</dt>
      <dd>
        <${Quantity} setting=${setting} />
        ${before && html`<span class="soft small">${setting.changed ? `was ${formatQuantity(before.value, before.unit)}` : "unchanged"}</span>`}
      </dd>
    </div>
  `;
}

function RecipeCard({ title, recipe: { part, settings }, start }) {
  return html`
    <section class="card recipe">
      <div class="row spread">
        <h2>${title}</h2>
        ${part ? html`<${Badge} tone="good" icon="check">Made as part ${part.code}<//>` : html`<${Badge}>Not made yet<//>`}
      </div>
      <div class="recipe-body">
        ${part && html`<${Specimen} part=${part} />`}
        <dl>${settings.map((setting) => html`<${SettingRow} setting=${setting} start=${start} />`)}</dl>
      </div>
    </section>
  `;
}

function FinishButton({ machine }) {
  const [asking, setAsking] = useState(false);
  if (!machine.actions.includes("finish")) return null;
  function confirm() {
    finish();
    location.hash = "run";
  }
  return html`
    <${Button} icon="flag" disabled=${!can("finish")} onClick=${() => setAsking(true)}>Finish<//>
    ${asking &&
    html`
      <${Sheet} title="Finish this campaign?" onClose=${() => setAsking(false)}>
        <p>The machine's production settings will be put back. Every part and answer is kept, and you can carry on later.</p>
        <${Button} look="large primary" icon="flag" disabled=${!can("finish")} onClick=${confirm}>Finish the campaign<//>
      <//>
    `}
  `;
}

export function Recommendation({ machine }) {
  const { campaign } = machine;
  const resource = useResource(path`campaigns/${campaign.id}/recommendation`, campaign.last_answer);
  const finishButton = html`<${FinishButton} machine=${machine} />`;
  if (!resource.data) return html`<${Loading} resource=${resource} icon="award" title="Working out the best recipe" />`;

  const { recipes, start, answers, criteria } = resource.data;
  if (!recipes.length) {
    return html`
      <${Message} icon="award" tone="plain" title="No recipe yet" text="Judge the first parts, and the best recipe so far will appear here.">
        <div class="row"><${Button} look="primary" icon="play" href="#run">Go to the run<//>${finishButton}</div>
      <//>
    `;
  }
  const tradeOffs = criteria > 1 && recipes.length > 1;
  const name = (index) => (tradeOffs ? `Trade-off ${index + 1}` : index ? `Runner-up ${index}` : "Recommended");
  const weighing = criteria > 1 ? `You seem to weigh ${criteria} things against each other.` : "You seem to judge by one thing.";
  return html`
    <${Screen} title=${tradeOffs ? "The best trade-offs so far" : "The best recipe so far"} tools=${finishButton}
      hint=${resource.outdated ? "Taking in the latest answer…" : `From ${count(answers, "answer")}. ${weighing}`}>
      <div class="recipes">
        ${recipes.map((recipe, index) => html`<${RecipeCard} title=${name(index)} recipe=${recipe} start=${start} />`)}
      </div>
    <//>
  `;
}
