// What a device sees until it is paired. A scanned link (#pair=CODE) pairs it with no typing.

import { path, post } from "../core/api.js";
import { count } from "../core/format.js";
import { connect } from "../core/live.js";
import { store } from "../core/store.js";
import { Button, Refusal } from "../ui/controls.js";
import { TextField } from "../ui/fields.js";
import { useSending } from "../ui/hooks.js";
import { html, useEffect, useState } from "../ui/html.js";
import { Message } from "../ui/layout.js";

export const scannedCode = () => new URLSearchParams(location.hash.slice(1)).get("pair");

export function CertificateLink() {
  const certificate = store.session?.certificate;
  return certificate && html`<${Button} icon="shield-check" href=${certificate} download>Install the certificate<//>`;
}

export function Pairing() {
  const [typed, setTyped] = useState("");
  const { busy, refusal, send } = useSending();
  const scanned = scannedCode();
  const pair = (code) =>
    send(async () => {
      try {
        await post(path`session`, { code });
      } finally {
        await connect();
        location.replace("#run"); // the code stays out of the browser's history
      }
    });
  useEffect(() => void (scanned && pair(scanned)), [scanned]);

  function submit(event) {
    event.preventDefault();
    pair(typed.trim());
  }
  const waiting = store.queued.length;
  return html`
    <${Message} icon="qr-code" title="Pair this device"
      text="Ask an engineer to open Setup, then Devices, and scan the code there with this device's camera. The first code is shown on the PC that runs dialin.">
      <form class="stack pairing" onSubmit=${submit}>
        <${TextField} label="Or type the code" placeholder="XXXXX-XXXXX" autocapitalize="characters" spellcheck=${false} maxlength="32" text=${typed} onText=${setTyped} />
        <${Refusal} text=${refusal} />
        <${Button} look="large primary" type="submit" busy=${busy} disabled=${!typed.trim()}>Pair<//>
        ${store.session?.role ? html`<${Button} href="#run">Stay as ${store.session.name}<//>` : html`<${CertificateLink} />`}
      </form>
      ${waiting > 0 && html`<p>${count(waiting, "answer")} kept on this tablet will be sent once it is paired.</p>`}
    <//>
  `;
}
