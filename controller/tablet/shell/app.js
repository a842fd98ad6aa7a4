// The frame around every screen. The address picks the screen (#history) and the machine (?machine=laser).

import { store, subscribe } from "../core/store.js";
import { SCREENS } from "../screens/index.js";
import { Pairing, scannedCode } from "../screens/pairing.js";
import { Setup } from "../screens/setup/index.js";
import { Icon, Meter } from "../ui/controls.js";
import { html, useLayoutEffect, useReducer } from "../ui/html.js";
import { Message } from "../ui/layout.js";
import { Bar } from "./bar.js";
import { Notices } from "./notices.js";

export function App() {
  const [, redraw] = useReducer((drawn) => drawn + 1, 0);
  useLayoutEffect(() => {
    addEventListener("hashchange", redraw);
    subscribe(redraw);
  }, []);

  const { machine } = store;
  const [first, ...route] = location.hash.slice(1).split("/");
  const screen = SCREENS.find(({ id }) => id === first) ?? SCREENS[0];
  const pairing = store.link === "unpaired" || scannedCode();
  document.title = machine ? `${screen.label} · ${machine.name} · dialin` : "dialin";

  return html`
    <div class="shell">
      <${Bar} machine=${machine} />
      <main>
        <${Notices} machine=${machine} onRunScreen=${screen.id === "run"} />
        <div class="stage">
          ${pairing
            ? html`<${Pairing} />`
            : machine
              ? html`<${screen.View} key=${machine.campaign.id} machine=${machine} route=${route} />`
              : html`<${NoMachine} link=${store.link} route=${route} />`}
        </div>
      </main>
      <nav class="nav" aria-label="Screens">
        ${machine && SCREENS.map(
          ({ id, label, icon }) =>
            html`<a href="#${id}" aria-current=${id === screen.id ? "page" : undefined}><${Icon} name=${icon} />${label}</a>`,
        )}
        ${machine && html`<${Tally} campaign=${machine.campaign} />`}
      </nav>
    </div>
  `;
}

function Tally({ campaign }) {
  return html`
    <dl class="tally">
      <div><dt>Parts</dt><dd>${campaign.parts}</dd></div>
      <div><dt>Answers</dt><dd>${campaign.answers}</dd></div>
    </dl>
  `;
}

function NoMachine({ link, route }) {
  if (link === "live") return html`<${Setup} route=${route} />`;
  if (link === "broken") return html`<${Message} icon="hard-drive" tone="bad" title="dialin needs attention" text="To stop a machine, use its own stop button." />`;
  return html`
    <${Message} icon=${link === "away" ? "wifi-off" : "power"} tone="plain" title="Looking for dialin">
      <${Meter} label="Looking for dialin" />
    <//>
  `;
}
