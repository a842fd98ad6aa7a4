// Something that a person must do or tell before the work goes on.

import { replyToStep } from "../../core/commands.js";
import { formatList, formatValue, parseNumber } from "../../core/format.js";
import { store } from "../../core/store.js";
import { Badge, Button, NumberField, SelectField } from "../../ui/controls.js";
import { useDraft } from "../../ui/hooks.js";
import { classes, html } from "../../ui/html.js";
import { Message, Screen } from "../../ui/layout.js";
import { FAULT_MEANING, PART_STATUS, Quantity } from "../../ui/parts.js";
import { FrameButton } from "./buttons.js";

const KINDS = {
  set: { title: "Set these by hand", done: "They are set" },
  restore: { title: "Put the production settings back", done: "They are back" },
  confirm: { title: "Check before going on", done: "Yes, go on", icon: "eye" },
  start: { title: "Start the machine yourself", done: "Done", icon: "hand" },
  stop: { title: "Stop the machine yourself", done: "It has stopped", icon: "hand", tone: "bad" },
};

const OUTCOMES = {
  made: { ...PART_STATUS.made, text: "Yes, it was made", meaning: "It is whole, and can be judged." },
  failed: { ...PART_STATUS.failed, meaning: FAULT_MEANING.failed },
  mishap: { ...PART_STATUS.mishap, meaning: FAULT_MEANING.mishap },
  not_started: { icon: "clock", tone: "plain", text: "It never started", meaning: "It goes back among the parts to make." },
};

const canReply = () => store.link === "live" && !store.pending;

/** Pass `actual` as null while a typed value cannot be read. */
function DoneButton({ step, actual = {} }) {
  return html`
    <${Button} look="large primary" icon="check" busy=${store.pending === "done"} disabled=${!canReply() || !actual}
      onClick=${() => replyToStep(step, "done", actual)}>${KINDS[step.kind].done}<//>
  `;
}

function Outcome({ step }) {
  return html`
    <${Screen} title="Was part ${step.part} made?" hint=${step.text}>
      <div class="outcomes">
        ${step.replies.map((reply) => {
          const { icon, tone, text, meaning } = OUTCOMES[reply];
          return html`
            <${Button} look="option tone-${tone}" icon=${icon} busy=${store.pending === reply} disabled=${!canReply()}
              onClick=${() => replyToStep(step, reply, {})}>
              <span><strong>${text}</strong> <span class="soft">${meaning}</span></span>
            <//>
          `;
        })}
      </div>
    <//>
  `;
}

/** What was really set, as {value} or {problem}. `entry` is a picked choice or typed text. */
function reading(setting, entry) {
  if (entry === undefined) return { value: setting.value };
  return setting.choices ? { value: entry } : parseNumber(entry);
}

function ActualField({ setting, entry, onEntry }) {
  const label = html`<span class="unseen">${setting.label}: </span>Really set`;
  if (setting.choices) {
    return html`<${SelectField} label=${label} choices=${setting.choices} value=${entry ?? setting.value} onValue=${onEntry} />`;
  }
  return html`
    <${NumberField} label=${label} text=${entry ?? formatValue(setting.value)} problem=${reading(setting, entry).problem} onText=${onEntry} />
  `;
}

function HandSettings({ step }) {
  const [entries, setEntries] = useDraft("step", step.id, {});
  const readings = step.settings.map((setting, index) => ({ setting, ...reading(setting, entries[index]) }));
  const differing = readings.filter(({ setting, value }) => value !== setting.value);
  const actual = readings.some(({ problem }) => problem)
    ? null
    : Object.fromEntries(differing.map(({ setting, value }) => [setting.name, value]));
  const changes = step.settings.filter(({ changed }) => changed).map(({ label }) => label);
  const hint = changes.length ? `Change ${formatList(changes)}.` : "Nothing changes. Check that these still stand.";
  const correctable = step.kind === "set";
  const actions = html`
    ${correctable && html`<p class="soft roomy">If a value came out differently, enter what it really is.</p>`}
    <${DoneButton} step=${step} actual=${actual} />
  `;
  return html`
    <${Screen} title="${KINDS[step.kind].title}${step.part ? ` for part ${step.part}` : ""}" hint=${hint} actions=${actions}>
      <ul class="hand-settings">
        ${step.settings.map(
          (setting, index) => html`
            <li class=${classes("card hand-setting", setting.changed && "changed")}>
              <div class="row spread">
                <h2 class="setting-name">${setting.label}</h2>
                ${setting.changed ? html`<${Badge} tone="change" icon="pencil">Change<//>` : html`<${Badge}>As before<//>`}
              </div>
              <${Quantity} setting=${setting} />
              ${correctable &&
              html`<${ActualField} setting=${setting} entry=${entries[index]} onEntry=${(entry) => setEntries({ ...entries, [index]: entry })} />`}
            </li>
          `,
        )}
      </ul>
    <//>
  `;
}

export function Step({ machine }) {
  const { step } = machine;
  if (step.kind === "outcome") return html`<${Outcome} step=${step} />`;
  if (step.kind === "set" || step.kind === "restore") return html`<${HandSettings} step=${step} />`;
  const { title, icon, tone = "warn" } = KINDS[step.kind];
  return html`
    <${Message} icon=${icon} tone=${tone} title=${title} actions=${html`<${FrameButton} machine=${machine} /><${DoneButton} step=${step} />`}>
      <p class="instruction">${step.text}</p>
      <div class="step-parts">${step.part?.split(", ").map((code) => html`<span class="card code">${code}</span>`)}</div>
    <//>
  `;
}
