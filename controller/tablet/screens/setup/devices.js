// Who may reach dialin: this device, and for an engineer all the others.

import { path, post } from "../../core/api.js";
import { formatTime } from "../../core/format.js";
import { connect } from "../../core/live.js";
import { may, store } from "../../core/store.js";
import { Badge, Option } from "../../ui/controls.js";
import { TextField } from "../../ui/fields.js";
import { useResource, useTicks } from "../../ui/hooks.js";
import { html, useState } from "../../ui/html.js";
import { Confirm, FormSheet, Opener, Panel, Screen, Sheet } from "../../ui/layout.js";
import { CertificateLink } from "../pairing.js";

const ROLES = {
  operator: { icon: "hand", title: "Operator", meaning: "Arms, starts and judges." },
  engineer: { icon: "sliders-horizontal", title: "Engineer", meaning: "Also changes campaigns and limits, and pairs devices." },
  viewer: { icon: "eye", title: "Viewer", meaning: "Only looks, and can press Stop." },
};

function Invitation({ invitation: { name, code, link, qr, ends, known }, devices, onClose }) {
  useTicks(1);
  const left = Math.ceil((ends - performance.now()) / 1000);
  const paired = devices.some((device) => device.name === name && !known.includes(device.id));
  if (paired || left <= 0) {
    const title = paired ? `${name} is paired` : "This code has expired";
    return html`<${Sheet} title=${title} onClose=${onClose}><p>${paired ? "It can use dialin now." : "Close this, and make a new one."}</p><//>`;
  }
  return html`
    <${Sheet} title="Scan this with ${name}" onClose=${onClose}>
      <div class="invitation">
        <img src=${qr} alt="QR code for pairing" />
        <div class="stack">
          <p>Or open <strong>${new URL(link).origin}</strong> on it, and type:</p>
          <p class="code">${code}</p>
          <p class="soft">It works once, and for another ${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}.</p>
        </div>
      </div>
    <//>
  `;
}

function Invite({ devices, onInvited, onClose }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState("operator");
  async function invite() {
    const request = { name: name.trim(), role };
    const reply = await post(path`pairings`, request);
    onInvited({ ...reply, ...request, ends: performance.now() + 1000 * reply.expires_in_s, known: devices.map(({ id }) => id) });
  }
  return html`
    <${FormSheet} title="Pair a device" action="Show the code" icon="qr-code" onSend=${name.trim() && invite} onClose=${onClose}>
      <${TextField} label="Its name" hint="The history shows this name beside all that the device does." text=${name} onText=${setName} />
      <div class="outcomes">
        ${Object.entries(ROLES).map(([id, words]) => html`<${Option} ...${words} aria-pressed=${id === role} onClick=${() => setRole(id)} />`)}
      </div>
    <//>
  `;
}

function Device({ device, onRevoked }) {
  const { id, name, role, online, paired_at, paired_by, revoked_at, revoked_by } = device;
  const story = revoked_at ? `revoked ${formatTime(revoked_at)} by ${revoked_by}` : `paired ${formatTime(paired_at)} by ${paired_by}`;
  return html`
    <li key=${id}>
      <div class="grow"><strong>${name}</strong><p class="soft small">${ROLES[role].title} · ${story}</p></div>
      ${revoked_at
        ? html`<${Badge} icon="ban">Revoked<//>`
        : html`
            ${online && html`<${Badge} tone="good">${id === store.session.device ? "This device" : "Online"}<//>`}
            <${Confirm} icon="ban" aria-label="Revoke ${name}" question="Revoke ${name}?" action="Revoke it"
              text="It is shut out at once, and can come back only with a new code. What it did stays in the history."
              onSend=${() => post(path`devices/${id}/revoke`).then(onRevoked)}>Revoke<//>
          `}
    </li>
  `;
}

function AllDevices() {
  const [invitation, setInvitation] = useState(null);
  const { data: devices = [], refresh } = useResource(path`devices`, useTicks(2));
  const sheet = (close) => html`<${Invite} devices=${devices} onInvited=${setInvitation} onClose=${close} />`;
  return html`
    <${Panel} title="Paired devices" tools=${html`<${Opener} look="primary" icon="qr-code" sheet=${sheet}>Pair a device<//>`}>
      <ul class="lines">${devices.map((device) => html`<${Device} key=${device.id} device=${device} onRevoked=${refresh} />`)}</ul>
    <//>
    ${invitation && html`<${Invitation} invitation=${invitation} devices=${devices} onClose=${() => setInvitation(null)} />`}
  `;
}

export function Devices({ tabs }) {
  const { sign_in, name, role } = store.session;
  if (!sign_in) {
    return html`
      <${Screen} title="Setup" tabs=${tabs}>
        <${Panel} title="Only this computer can reach dialin">
          <p>To use a tablet, start dialin with <strong>--network</strong>. It then shows a code to scan, and lets in no device that is not paired.</p>
        <//>
      <//>
    `;
  }
  const tools = html`
    <${CertificateLink} />
    <${Confirm} icon="log-out" question="Sign this device out?" text="It will need a new code from an engineer." action="Sign it out"
      onSend=${() => post(path`session/end`).then(connect)}>Sign out<//>
  `;
  return html`
    <${Screen} title="Setup" tabs=${tabs}>
      <${Panel} title="This device: ${name}" hint="${ROLES[role].title}. ${ROLES[role].meaning}" tools=${tools} />
      ${may("engineer") && html`<${AllDevices} />`}
    <//>
  `;
}
