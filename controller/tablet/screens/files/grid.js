// A test grid that is already cut: two settings, their values, and which cells came out well.

import { path } from "../../core/api.js";
import { amend } from "../../core/commands.js";
import { count, formatValue, labelled, parseNumbers, withUnit } from "../../core/format.js";
import { savedInTab } from "../../core/saved.js";
import { Button, Refusal } from "../../ui/controls.js";
import { Check, SelectField, TextField } from "../../ui/fields.js";
import { useCampaign, useDraft, useSending } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Loading, Message, Panel, Screen } from "../../ui/layout.js";
import { Table } from "../../ui/table.js";
import { changesIn, ValueFields } from "../../ui/values.js";

const MOST = 26; // rows are lettered

function valuesOf({ text }) {
  if (!text.trim()) return {};
  const { value, problem } = parseNumbers(text);
  return value?.length > MOST ? { problem: `At most ${MOST} values.` } : { value, problem };
}

function Axis({ title, axis, settings, onAxis }) {
  return html`
    <div class="job-fields">
      <${SelectField} label=${title} choices=${settings.map(({ name }) => name)} describe=${(name) => withUnit(settings.find((other) => other.name === name))}
        value=${axis.setting} onValue=${(setting) => onAxis({ ...axis, setting })} />
      <div class="wide">
        <${TextField} label="Values ${title.toLowerCase()}, in order" placeholder="10 20 30 40" maxlength="400" text=${axis.text} problem=${valuesOf(axis).problem}
          onText=${(text) => onAxis({ ...axis, text })} />
      </div>
    </div>
  `;
}

function Cells({ across, down, passed, onPassed }) {
  function cell(row, column) {
    const code = `${String.fromCharCode(65 + row)}${column + 1}`;
    const toggle = (event) => event.detail < 2 && onPassed(passed.includes(code) ? passed.filter((other) => other !== code) : [...passed, code]);
    return html`<td><${Button} aria-pressed=${passed.includes(code)} onClick=${toggle}>${code}<//></td>`;
  }
  return html`
    <div class="card stack grid-cells">
      <h2>Tap the acceptable cells</h2>
      <${Table} label="The grid" headings=${[html`<span class="unseen">Down</span>`, ...across.map(formatValue)]}>
        ${down.map((value, row) => html`<tr><th scope="row">${formatValue(value)}</th>${across.map((_, column) => cell(row, column))}</tr>`)}
      <//>
    </div>
  `;
}

function GridForm({ campaign, settings, numeric }) {
  const [first, second] = numeric.map(({ name }) => ({ setting: name, text: "" }));
  const [draft, setDraft] = useDraft("grid", campaign.id, { across: first, down: second, passed: [], entries: {}, later: false });
  const { busy, refusal, send } = useSending();
  const change = (changes) => setDraft({ ...draft, ...changes });
  const [across, down] = [draft.across, draft.down].map((axis) => ({ setting: axis.setting, values: valuesOf(axis).value }));
  const others = settings.filter(({ name }) => name !== across.setting && name !== down.setting).map((setting) => ({ ...setting, value: setting.start }));
  const rest = changesIn(others, draft.entries);
  const cells = across.values && down.values ? across.values.length * down.values.length : 0;

  async function save() {
    await amend(path`campaigns/${campaign.id}/grid`, { across, down, rest, passed: draft.later ? null : draft.passed });
    savedInTab.remove("grid");
    location.hash = "run";
  }
  const actions = html`
    <${Refusal} text=${refusal} />
    <${Button} look="large plain" href="#files">Cancel<//>
    <${Button} look="large primary" icon="check" busy=${busy} disabled=${!cells || !rest} onClick=${() => send(save)}>
      ${cells ? `Add ${count(cells, "cell")}${draft.later ? "" : `, ${draft.passed.length} acceptable`}` : "Add the grid"}
    <//>
  `;
  const axisFor = (key, title) => html`
    <${Axis} title=${title} axis=${draft[key]} settings=${numeric}
      onAxis=${(axis) => change({ [key]: axis, passed: [], entries: axis.setting === draft[key].setting ? draft.entries : {} })} />
  `;
  return html`
    <${Screen} title="Enter a test grid" hint="dialin starts from what the grid already shows." actions=${actions}>
      <div class=${across.values?.length > 6 ? "stack" : "columns"}>
        <${Panel} title="How it was cut">
          ${axisFor("across", "Across")} ${axisFor("down", "Down")}
          <${ValueFields} fields=${others} entries=${draft.entries} onEntries=${(entries) => change({ entries })} />
          <${Check} checked=${draft.later} hint="Rows are lettered from A, and columns numbered from 1." onChange=${(later) => change({ later })}>Ask me about a few cells at a time<//>
        <//>
        ${cells > 0 && !draft.later && html`<${Cells} across=${across.values} down=${down.values} passed=${draft.passed} onPassed=${(passed) => change({ passed })} />`}
      </div>
    <//>
  `;
}

export function GridScreen({ machine }) {
  const resource = useCampaign(machine);
  if (!resource.data) return html`<${Loading} resource=${resource} icon="layout-grid" title="Reading the campaign" />`;
  const settings = labelled(resource.data.job.settings);
  const numeric = settings.filter(({ choices }) => !choices);
  if (numeric.length < 2) return html`<${Message} icon="layout-grid" tone="plain" title="A grid needs two settings that are numbers" />`;
  return html`<${GridForm} campaign=${machine.campaign} settings=${settings} numeric=${numeric} />`;
}
