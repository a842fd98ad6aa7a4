// The recipes of the round to make. Not blind, so it is a view of its own.

import { path, post } from "../../core/api.js";
import { formatValue, withUnit } from "../../core/format.js";
import { may } from "../../core/store.js";
import { Button } from "../../ui/controls.js";
import { useResource } from "../../ui/hooks.js";
import { classes, html } from "../../ui/html.js";
import { Loading, Opener, Screen } from "../../ui/layout.js";
import { Table } from "../../ui/table.js";
import { ValuesSheet } from "../../ui/values.js";
import { RoundFiles, useFiles } from "../files/index.js";

/** One row for each part. `edit` gives a part's last cell; a value that is not as `planned` stands out. */
export function RecipeTable({ parts, edit }) {
  return html`
    <${Table} label="Settings of each part" headings=${["Place", "Part", ...parts[0].settings.map(withUnit), html`<span class="unseen">Edit</span>`]}>
      ${parts.map(
        (part) => html`
          <tr key=${part.code}>
            <td>${part.position}</td>
            <th scope="row" class="code">${part.code}</th>
            ${part.settings.map((setting) => html`<td><span class=${classes("cell", "planned" in setting && setting.planned !== setting.value && "changed")}>${formatValue(setting.value)}</span></td>`)}
            <td class="last">${edit(part)}</td>
          </tr>
        `,
      )}
    <//>
  `;
}

export function Plan({ machine }) {
  const resource = useResource(path`campaigns/${machine.campaign.id}/plan`, machine.revision);
  const files = useFiles(machine);
  if (!resource.data) return html`<${Loading} resource=${resource} icon="list" title="Reading the plan" />`;

  const { parts, shared } = resource.data;
  function edit({ id, code, editable, settings }) {
    const fields = settings.map((setting) => ({ ...setting, hint: shared.includes(setting.name) ? "Changes every part of the round" : undefined }));
    const sheet = (close) => html`
      <${ValuesSheet} title="Change part ${code}" text="It must stay within the campaign's ranges and rules." fields=${fields} onClose=${close}
        onSave=${(recipe) => post(path`parts/${id}/recipe`, { recipe }).then(resource.refresh)} />
    `;
    return editable && may("operator") && html`<${Opener} icon="pencil" aria-label="Change ${code}" sheet=${sheet} />`;
  }
  const hint = parts.length ? "Whoever judges the parts should not study these." : "No parts are planned just now.";
  return html`
    <${Screen} title="The settings of this round" hint=${hint} tools=${html`<${Button} icon="arrow-left" href="#run">Back<//>`}>
      ${parts.length > 0 &&
      html`
        <div class="tiles"><${RoundFiles} files=${files} /></div>
        <${RecipeTable} parts=${parts} edit=${edit} />
      `}
    <//>
  `;
}
