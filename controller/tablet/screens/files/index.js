// Everything that leaves or enters as a file.

import { path } from "../../core/api.js";
import { may } from "../../core/store.js";
import { Button, Option } from "../../ui/controls.js";
import { FileButton } from "../../ui/fields.js";
import { useResource } from "../../ui/hooks.js";
import { html, useState } from "../../ui/html.js";
import { Panel, Screen } from "../../ui/layout.js";
import { GridScreen } from "./grid.js";
import { Import, Imports } from "./import.js";

export function useFiles({ campaign, round }) {
  const offered = useResource(path`campaigns/${campaign.id}/files`, `${campaign.revision}.${round?.id}`).data ?? {};
  return { ...offered, folder: path`campaigns/${campaign.id}` };
}

export function RoundFiles({ files: { folder, job } }) {
  return html`
    <${Option} icon="printer" href="${folder}/round.html" target="_blank" title="Round sheet" meaning="To print, with a map of the places." />
    <${Option} icon="file-spreadsheet" href="${folder}/round.csv" download title="Round as CSV" meaning="For the machine's own software." />
    ${job && html`<${Option} icon="file-code" href="${folder}/round/job" download title="Job file" meaning=${job} />`}
  `;
}

export function RecipeFile({ files: { folder, recipe } }) {
  return recipe && html`<${Option} tone="good" icon="award" href="${folder}/recipe" download title="Adopted recipe" meaning=${recipe} />`;
}

export function ReportFile({ files: { folder } }) {
  return html`<${Option} icon="file-text" href="${folder}/report.html" download title="Report" meaning="One page with plots, to send or print." />`;
}

export function Files({ machine, route }) {
  const files = useFiles(machine);
  const [file, setFile] = useState(null);
  if (route[0] === "grid") return html`<${GridScreen} machine=${machine} />`;
  if (file) return html`<${Import} campaign=${machine.campaign} file=${file} onClose=${() => setFile(null)} />`;

  return html`
    <${Screen} title="Files" hint="For the campaign on show: ${machine.campaign.name}.">
      <div class="columns">
        <${Panel} title="Results">
          <${RecipeFile} files=${files} />
          <${ReportFile} files=${files} />
          <${Option} icon="file-spreadsheet" href="${files.folder}/export.csv" download title="Export as CSV" meaning="Every part and answer, for a spreadsheet." />
          <${Option} icon="file-code" href="${files.folder}/export.json" download title="Export as JSON" meaning="The same, for other programs." />
        <//>
        <div class="stack">
          ${files.round && html`<${Panel} title="The parts to make"><${RoundFiles} files=${files} /><//>`}
          ${may("engineer") &&
          html`
            <${Panel} title="Past runs" hint="Bring in a CSV or Excel file, or an export. You see a preview before anything is added.">
              <${FileButton} look="primary" onFile=${setFile}>Choose a file to import<//>
              <${Button} icon="layout-grid" href="#files/grid">Enter a test grid<//>
              <${Imports} machine=${machine} />
            <//>
          `}
        </div>
      </div>
    <//>
  `;
}
