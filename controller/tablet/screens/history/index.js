// All that has happened in the campaign, newest first, a page at a time.

import { capitalised, count, formatTime } from "../../core/format.js";
import { Button, Meter, Refusal, Tabs } from "../../ui/controls.js";
import { TextField } from "../../ui/fields.js";
import { useCampaign } from "../../ui/hooks.js";
import { html, useState } from "../../ui/html.js";
import { Screen } from "../../ui/layout.js";
import { Answers } from "./answers.js";
import { Notes } from "./notes.js";
import { Parts } from "./parts.js";

const PAGE = 40;
const TABS = { answers: "Answers", parts: "Parts", notes: "Notes", activity: "Activity" };

function Activity({ rows }) {
  return html`
    <ol class="card lines">
      ${rows.map(({ time, actor, text }) => html`<li><p class="grow">${capitalised(text)}</p><p class="soft small">${formatTime(time)} · ${actor}</p></li>`)}
    </ol>
  `;
}

const LISTS = {
  answers: { View: Answers, route: "history", read: (data) => [data.answers.toReversed(), data.total_answers] },
  parts: { View: Parts, route: "history", read: (data) => [data.parts.toReversed(), data.total_parts] },
  activity: { View: Activity, route: "activity", read: (data) => [data.deeds, data.total] },
};

function Pages({ machine, tab, code }) {
  const { View, route, read } = LISTS[tab];
  const [page, setPage] = useState({ code, offset: 0 });
  const offset = page.code === code ? page.offset : 0;
  const { data, error } = useCampaign(machine, `${route}?${new URLSearchParams({ limit: PAGE, offset, ...(code && { code }) })}`);
  if (!data) return error ? html`<${Refusal} text=${error.message} />` : html`<${Meter} label="Reading the history" />`;

  const [rows, total] = read(data);
  if (!rows.length) return html`<p class="card soft">${code ? `Nothing found for ${code}.` : "Nothing yet."}</p>`;
  function turn(event, pages) {
    event.target.closest(".screen-body").scrollTo(0, 0);
    setPage({ code, offset: offset + pages * PAGE });
  }
  return html`
    <${View} machine=${machine} rows=${rows} />
    ${total > PAGE &&
    html`
      <div class="row spread">
        <${Button} icon="chevron-left" disabled=${!offset} onClick=${(event) => turn(event, -1)}>Newer<//>
        <p class="soft small">${offset + 1} to ${Math.min(offset + PAGE, total)} of ${total}</p>
        <${Button} icon="chevron-right" disabled=${offset + PAGE >= total} onClick=${(event) => turn(event, 1)}>Older<//>
      </div>
    `}
  `;
}

export function History({ machine, route }) {
  const tab = Object.hasOwn(TABS, route[0]) ? route[0] : "answers";
  const [typed, setTyped] = useState("");
  const searchable = LISTS[tab]?.route === "history";
  const { answers, parts } = machine.campaign;
  const tabs = html`
    <div class="row spread">
      <${Tabs} screen="history" tabs=${TABS} current=${tab} />
      ${searchable &&
      html`
        <div class="finder">
          <${TextField} label=${html`<span class="unseen">Find a part by its code</span>`} placeholder="Find a code" autocapitalize="characters" text=${typed} onText=${setTyped} />
        </div>
      `}
    </div>
  `;
  return html`
    <${Screen} title="History" hint="${count(answers, "answer")} on ${count(parts, "part")}, newest first." tabs=${tabs}>
      ${tab === "notes" ? html`<${Notes} machine=${machine} />` : html`<${Pages} key=${tab} machine=${machine} tab=${tab} code=${searchable ? typed.trim() : ""} />`}
    <//>
  `;
}
