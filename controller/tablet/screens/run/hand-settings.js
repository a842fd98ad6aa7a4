// Settings that a person sets, with what changed standing out and a place to say what was really set.

import { formatList } from "../../core/format.js";
import { Badge } from "../../ui/controls.js";
import { useDraft } from "../../ui/hooks.js";
import { classes, html } from "../../ui/html.js";
import { Opener, Screen } from "../../ui/layout.js";
import { Quantity } from "../../ui/parts.js";
import { changesIn, ValueField, ValuesSheet } from "../../ui/values.js";
import { RoundFiles, useFiles } from "../files/index.js";
import { DoneButton } from "./buttons.js";
import { RecipeTable } from "./plan.js";

function HandSetting({ setting, children }) {
  return html`
    <li class=${classes("card hand-setting", setting.changed && "changed")}>
      <div class="row spread">
        <h2 class="setting-name">${setting.label}</h2>
        ${setting.changed ? html`<${Badge} tone="change" icon="pencil">Change<//>` : html`<${Badge}>As before<//>`}
      </div>
      <${Quantity} setting=${setting} />
      ${children}
    </li>
  `;
}

/** The settings that differ from part to part within one start. `actual` holds corrections by code. */
function EachPart({ machine, actual, onActual }) {
  const parts = machine.step.parts.map((part) => ({
    ...part,
    settings: part.settings.map((setting) => ({ ...setting, planned: setting.value, value: actual[part.code]?.[setting.name] ?? setting.value })),
  }));
  function edit({ code, settings }) {
    const sheet = (close) => html`
      <${ValuesSheet} title="Correct part ${code}" text="Enter what was really set." fields=${settings} onClose=${close}
        onSave=${(changes) => onActual({ ...actual, [code]: { ...actual[code], ...changes } })} />
    `;
    return html`<${Opener} icon="pencil" aria-label="Correct ${code}" sheet=${sheet} />`;
  }
  return html`
    <div class="tiles"><${RoundFiles} files=${useFiles(machine)} /></div>
    <${RecipeTable} parts=${parts} edit=${edit} />
  `;
}

function instruction({ settings, parts }) {
  const changes = settings.filter(({ changed }) => changed).map(({ label }) => label);
  const common = changes.length ? `Change ${formatList(changes)}.` : "";
  if (parts.length) return `${common} Give each part its own settings, from the table or a file.`;
  return common || "Nothing changes. Check that these still stand.";
}

export function HandSettings({ machine }) {
  const { step } = machine;
  const [draft, setDraft] = useDraft("step", step.id, { entries: {}, byPart: {} });
  const { entries, byPart } = draft;
  const actual = changesIn(step.settings, entries);
  const trial = step.kind === "set";
  const whose = step.parts.length ? `${step.parts.length} parts` : `part ${step.part}`;
  const actions = html`
    ${trial && html`<p class="soft roomy">If a value came out differently, enter what it really is.</p>`}
    <${DoneButton} step=${step} values=${actual && { actual, actual_by_part: byPart }}>${trial ? "They are set" : "They are back"}<//>
  `;
  const field = (setting, index) => html`
    <${ValueField} field=${setting} label=${html`<span class="unseen">${setting.label}: </span>Really set`} entry=${entries[index]}
      onEntry=${(entry) => setDraft({ ...draft, entries: { ...entries, [index]: entry } })} />
  `;
  return html`
    <${Screen} title=${trial ? `Set these by hand for ${whose}` : "Put the production settings back"} hint=${instruction(step)} actions=${actions}>
      ${step.settings.length > 0 &&
      html`
        <ul class=${classes("hand-settings", step.parts.length && "brief")}>
          ${step.settings.map((setting, index) => html`<${HandSetting} setting=${setting}>${trial && field(setting, index)}<//>`)}
        </ul>
      `}
      ${step.parts.length > 0 && html`<${EachPart} machine=${machine} actual=${byPart} onActual=${(next) => setDraft({ ...draft, byPart: next })} />`}
    <//>
  `;
}
