// The engineer's view of what has been learned.

import { Meter, Refusal } from "../../ui/controls.js";
import { useAdvice, useRecommendation } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Loading, Message, Panel, Screen } from "../../ui/layout.js";
import { SettingsMap } from "./map.js";
import { ProgressChart } from "./progress.js";

function Importance({ shares }) {
  return html`
    <dl class="shares">
      ${shares.map(
        ({ label, share }) => html`
          <dt class="setting-name">${label}</dt>
          <dd><span style=${{ width: `${(80 * share) / shares[0].share}%` }}></span>${Math.round(100 * share)}%</dd>
        `,
      )}
    </dl>
  `;
}

export function Insight({ machine }) {
  const resource = useRecommendation(machine);
  const progress = useAdvice(machine, "progress");
  if (!resource.data) return html`<${Loading} resource=${resource} icon="chart-line" title="Working out what has been learned" />`;

  const { recipes, importance, criteria_text, advice } = resource.data;
  if (!recipes.length) {
    return html`<${Message} icon="chart-line" tone="plain" title="Nothing learned yet" text="After the first answer, this shows progress, which settings matter, and a map." />`;
  }
  return html`
    <${Screen} title="What dialin has learned" hint=${resource.status ?? advice?.text}>
      <div class="columns">
        <div class="stack" aria-busy=${resource.behind || progress.behind}>
          <${Panel} title="Progress">
            <${Refusal} text=${progress.error?.message} />
            ${progress.data ? html`<${ProgressChart} progress=${progress.data} />` : !progress.error && html`<${Meter} label="Drawing the progress" />`}
          <//>
          <${Panel} title="Which settings matter" hint=${criteria_text}><${Importance} shares=${importance} /><//>
        </div>
        ${recipes[0].settings.length > 1 && html`<${SettingsMap} machine=${machine} recipes=${recipes} />`}
      </div>
    <//>
  `;
}
