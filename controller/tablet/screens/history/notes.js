// People's notes on the campaign as a whole.

import { path } from "../../core/api.js";
import { amend } from "../../core/commands.js";
import { formatTime } from "../../core/format.js";
import { may } from "../../core/store.js";
import { Button, Refusal } from "../../ui/controls.js";
import { NoteField } from "../../ui/fields.js";
import { useCampaign, useDraft, useSending } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";

export function NoteList({ notes }) {
  return html`
    <ol class="lines">
      ${notes.toReversed().map(({ time, actor, text }) => html`<li><p class="grow remark">${text}</p><p class="soft small">${formatTime(time)} · ${actor}</p></li>`)}
    </ol>
  `;
}

export function Notes({ machine }) {
  const { id } = machine.campaign;
  const { data, error } = useCampaign(machine);
  const [text, setText] = useDraft("note", id, "");
  const { busy, refusal, send } = useSending();
  const save = () => send(() => amend(path`campaigns/${id}/notes`, { text }).then(() => setText("")));
  return html`
    <div class="card stack">
      ${may("operator") &&
      html`
        <${NoteField} label="A note on this campaign" hint="For a note on one part, open it under Parts." text=${text} onText=${setText} />
        <div class="row"><${Button} look="primary" icon="plus" busy=${busy} disabled=${!text.trim()} onClick=${save}>Add the note<//></div>
      `}
      <${Refusal} text=${refusal ?? error?.message} />
      ${data && (data.notes.length ? html`<${NoteList} notes=${data.notes} />` : html`<p class="soft">No notes yet.</p>`)}
    </div>
  `;
}
