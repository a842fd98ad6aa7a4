// One form makes a campaign and changes it later.

import { path, post } from "../../core/api.js";
import { amend } from "../../core/commands.js";
import { savedInTab } from "../../core/saved.js";
import { Button, Refusal } from "../../ui/controls.js";
import { Check, Segments, TextField } from "../../ui/fields.js";
import { useDraft, useResource, useSending } from "../../ui/hooks.js";
import { html, useState } from "../../ui/html.js";
import { Loading, Panel, Screen } from "../../ui/layout.js";
import { useCampaigns } from "./campaigns.js";
import { JobField, JobSection } from "./job-fields.js";
import { draftOf, jobOf, JUDGING, NAME, SECTIONS } from "./job.js";
import { addressOf } from "./machines.js";

const LOADING = { icon: "sliders-horizontal", title: "Reading the campaign" };

function Teachers({ campaigns, row, onRow }) {
  const names = row.table.learn_from;
  const set = (learn_from) => onRow({ ...row, table: { ...row.table, learn_from } });
  return html`
    <${Panel} title="Learn from earlier campaigns" hint="dialin finds out by itself how far to trust each.">
      <div class="row">
        ${campaigns.map(
          ({ name }) => html`<${Check} checked=${names.includes(name)} onChange=${(on) => set(on ? [...names, name] : names.filter((other) => other !== name))}>${name}<//>`,
        )}
      </div>
    <//>
  `;
}

/**
 * `source` is the {id, job} to begin with, and the `version` of it if it is being changed.
 * `where` maps "here" and "new" to words, if there is a choice of machine or only a new one.
 */
function Editor({ machine, source, title, where = { here: "" } }) {
  const { id, version, wired = [] } = source;
  const editing = version !== undefined;
  const [draft, setDraft] = useDraft("job", `${id}.${version}`, { ...draftOf(source.job), place: Object.keys(where)[0], machine: source.machineName });
  const [strict, setStrict] = useState(false);
  const { busy, refusal, send } = useSending();
  const isNew = draft.place === "new";
  const teachers = useCampaigns(machine).campaigns.filter((other) => other.parts && !isNew && !(editing && other.id === id));
  const job = isNew && !draft.machine.trim() ? null : jobOf(draft);
  const onRow = (campaign) => setDraft({ ...draft, campaign });
  const fieldFor = (field) => html`<${JobField} key=${field.key} field=${field} row=${draft.campaign} strict=${strict} onRow=${onRow} />`;

  async function create() {
    if (!isNew) return amend(path`machines/${machine.id}/campaigns`, { job }).then(() => "#run");
    job.campaign.learn_from = [];
    return post(path`machines`, { name: draft.machine.trim(), job }, 20).then(addressOf);
  }
  async function save() {
    const next = await (editing ? post(path`campaigns/${id}/job`, { job, version }, 20).then(() => "#setup") : create());
    savedInTab.remove("job");
    location.assign(!editing && draft.grid ? next.replace("#run", "#files/grid") : next);
  }
  function submit() {
    setStrict(true);
    if (job) send(save);
    else setTimeout(() => document.querySelector("[aria-invalid=true]")?.focus());
  }

  const actions = html`
    <${Refusal} text=${strict && !job ? "Put the marked fields right first." : refusal} />
    <${Button} look="large plain" href="#setup" onClick=${() => savedInTab.remove("job")}>Cancel<//>
    <${Button} look="large primary" icon="check" busy=${busy} onClick=${submit}>${editing ? "Save" : "Create"}<//>
  `;
  return html`
    <${Screen} title=${title} hint=${editing ? "Every part and answer so far is kept." : "Check the ranges against what your machine can safely do."} actions=${actions}>
      <div class="card fields">
        ${fieldFor(NAME)}
        ${Object.keys(where).length > 1 && html`<${Segments} label="Machine" choices=${where} value=${draft.place} onValue=${(place) => setDraft({ ...draft, place })} />`}
        ${isNew &&
        html`<${TextField} label="Name of the machine" text=${draft.machine} problem=${draft.machine.trim() ? undefined : "Fill this in."} onText=${(name) => setDraft({ ...draft, machine: name })} />`}
        ${!editing && html`<${Check} checked=${draft.grid} hint="You enter it next." onChange=${(grid) => setDraft({ ...draft, grid })}>I have already cut a test grid<//>`}
      </div>
      ${Object.keys(SECTIONS).map(
        (section) => html`<${JobSection} section=${section} draft=${draft} wired=${wired} late=${editing && source.parts > 0} strict=${strict} onDraft=${setDraft} />`,
      )}
      <${Panel} title="Judging" hint="The largest move keeps each trial near a recipe that is known to work, as a share of each range.">
        <div class="job-fields">${JUDGING.filter(({ type }) => type !== "flag").map(fieldFor)}</div>
        <div class="outcomes">${JUDGING.filter(({ type }) => type === "flag").map(fieldFor)}</div>
      <//>
      ${teachers.length > 0 && html`<${Teachers} campaigns=${teachers} row=${draft.campaign} onRow=${onRow} />`}
    <//>
  `;
}

const renamed = (job, changes) => ({ ...job, campaign: { ...job.campaign, name: "", ...changes } });

export function EditCampaign({ machine, id }) {
  const resource = useResource(path`campaigns/${id}`);
  if (!resource.data) return html`<${Loading} resource=${resource} ...${LOADING} />`;
  return html`<${Editor} key=${resource.data.version} machine=${machine} source=${resource.data} title="Edit ${resource.data.name}" />`;
}

export function CopyCampaign({ machine, id }) {
  const resource = useResource(path`campaigns/${id}`);
  if (!resource.data) return html`<${Loading} resource=${resource} ...${LOADING} />`;
  const { name, parts, wired, adopted } = resource.data;
  const job = renamed(resource.data.job, { learn_from: parts ? [name] : [] });
  // What was adopted there is today's recipe here.
  const today = (setting) => adopted?.find((other) => other.name === setting)?.value ?? job.settings[setting].start;
  job.settings = Object.fromEntries(Object.entries(job.settings).map(([setting, table]) => [setting, { ...table, start: today(setting) }]));
  return html`<${Editor} machine=${machine} source=${{ id, job, wired }} title="New campaign like ${name}" />`;
}

export function UsePreset({ machine, id }) {
  const presets = useResource(path`presets`);
  const here = useResource(machine && path`campaigns/${machine.campaign.id}`);
  const preset = presets.data?.find((other) => other.id === id);
  if (!preset || (machine && !here.data)) return html`<${Loading} resource=${presets.error ? presets : here} ...${LOADING} />`;
  const where = { new: "A new one", ...(machine && !here.data.wired.length && !machine.simulated && { here: machine.name }) };
  return html`<${Editor} machine=${machine} source=${{ id, job: renamed(preset.job), machineName: preset.name }} where=${where} title="New campaign: ${preset.name}" />`;
}
