// Moving a laser's head with the beam off: home, jog, set the origin, frame the row.

import { move } from "../../core/commands.js";
import { can, store } from "../../core/store.js";
import { Button, Refusal } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Opener, Sheet } from "../../ui/layout.js";

// As the head moves when seen from the front of the machine.
const PAD = {
  back: { icon: "arrow-up" },
  left: { icon: "arrow-left" },
  home: { icon: "house" },
  right: { icon: "arrow-right" },
  forward: { icon: "arrow-down" },
};

function MoveButton({ machine, name, children, ...look }) {
  return html`
    <${Button} ...${look} busy=${store.pending === name} disabled=${!can("frame")} onClick=${(event) => event.detail < 2 && move(machine.round, name)}>${children}<//>
  `;
}

function MoveSheet({ machine, onClose }) {
  const moves = Object.entries(machine.moves);
  const button = ([name, label]) => html`<${MoveButton} machine=${machine} name=${name} style=${name in PAD && { gridArea: name }} icon=${PAD[name]?.icon}>${label}<//>`;
  return html`
    <${Sheet} title="Move the head" onClose=${onClose}>
      <p class="soft">The beam stays off. Home it, move it to where the row should begin, and set the origin.</p>
      <div class="pad">${moves.filter(([name]) => name in PAD).map(button)}</div>
      <div class="segments">${moves.filter(([name]) => !(name in PAD)).map(button)}</div>
      <${Refusal} text=${store.message?.text} />
    <//>
  `;
}

export function MoveButtons({ machine }) {
  if (!machine.armed || !machine.moves?.frame || (machine.step && machine.step.kind !== "confirm")) return null;
  const sheet = (close) => html`<${MoveSheet} machine=${machine} onClose=${close} />`;
  return html`
    <${Opener} look="large plain" icon="move" sheet=${sheet}>Move<//>
    <${MoveButton} machine=${machine} name="frame" look="large plain" icon="scan">Frame<//>
  `;
}
