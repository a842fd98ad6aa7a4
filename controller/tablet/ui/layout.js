// The shapes that a screen can take.

import { Button, Icon, Meter, Refusal } from "./controls.js";
import { useSending } from "./hooks.js";
import { classes, html, useEffect, useLayoutEffect, useRef, useState } from "./html.js";

/** Takes the focus as it appears, so that a screen reader says where the operator now is. */
function Title({ children }) {
  const heading = useRef();
  useEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  }, []);
  return html`<h1 ref=${heading} tabindex="-1">${children}</h1>`;
}

/** `tools` sit beside the title; `actions` stay at the bottom. */
export function Screen({ title, hint, tools, tabs, actions, children }) {
  return html`
    <div class="screen">
      <div class="screen-body" tabindex="0">
        <div class="screen-head">
          <${Title}>${title}<//>
          ${hint && html`<p class="soft">${hint}</p>`}
          <div class="screen-tools">${tools}</div>
        </div>
        ${tabs} ${children}
      </div>
      ${actions && html`<div class="screen-actions">${actions}</div>`}
    </div>
  `;
}

export function Panel({ title, hint, tools, look, children }) {
  return html`
    <section class=${classes("card stack", look)}>
      <div class="row spread">
        <div class="grow"><h2>${title}</h2>${hint && html`<p class="soft small">${hint}</p>`}</div>
        ${tools}
      </div>
      ${children}
    </section>
  `;
}

/** A screen that says one thing. */
export function Message({ icon, tone = "info", title, text, actions, children }) {
  return html`
    <div class="screen">
      <div class="screen-body" tabindex="0">
        <div class="message">
          <div class="emblem tone-${tone}"><${Icon} name=${icon} /></div>
          <${Title}>${title}<//>
          ${text && html`<p class="soft">${text}</p>`} ${children}
        </div>
      </div>
      ${actions && html`<div class="screen-actions">${actions}</div>`}
    </div>
  `;
}

/** What a screen shows until its `useResource` has data. */
export function Loading({ resource, title, icon }) {
  if (resource.error) {
    return html`
      <${Message} icon="circle-exclamation-point" tone="warn" title="This screen could not be loaded" text=${resource.error.message}>
        <${Button} look="primary" onClick=${resource.refresh}>Try again<//>
      <//>
    `;
  }
  return html`<${Message} icon=${icon} title=${title}><${Meter} label=${title} /><//>`;
}

/** Not a modal <dialog>, which would make Stop inert. */
export function Sheet({ title, onClose, children }) {
  const sheet = useRef();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    sheet.current.focus();
    return () => opener?.focus();
  }, []);
  // The second half of a double tap lands on the backdrop, and must not close what the first half opened.
  const closeFromOutside = (event) => event.target === event.currentTarget && event.detail < 2 && onClose();
  return html`
    <div class="sheet-backdrop" onClick=${closeFromOutside} onKeyDown=${(event) => event.key === "Escape" && onClose()}>
      <div class="sheet card stack" ref=${sheet} role="dialog" aria-label=${title} tabindex="-1">
        <div class="row spread">
          <h2>${title}</h2>
          <${Button} icon="x" onClick=${onClose}>Close<//>
        </div>
        ${children}
      </div>
    </div>
  `;
}

/** A sheet with one job, which closes when `onSend` succeeds. Without `onSend` it is not ready to send. */
export function FormSheet({ title, action, icon = "check", onSend, onClose, children }) {
  const { busy, refusal, send } = useSending();
  function submit(event) {
    event.preventDefault();
    if (onSend) send(() => onSend().then(onClose));
  }
  return html`
    <${Sheet} title=${title} onClose=${onClose}>
      <form class="stack" onSubmit=${submit}>
        ${children} <${Refusal} text=${refusal} />
        <${Button} look="large primary" type="submit" icon=${icon} busy=${busy} disabled=${!onSend}
          onClick=${(event) => event.detail > 1 && event.preventDefault()}>${action}<//>
      </form>
    <//>
  `;
}

/** A button that opens a sheet: `sheet` is given the function that closes it. */
export function Opener({ sheet, as = Button, children, ...button }) {
  const [open, setOpen] = useState(false);
  return html`<${as} ...${button} onClick=${() => setOpen(true)}>${children}<//>${open && sheet(() => setOpen(false))}`;
}

/** A button that asks before it acts. */
export function Confirm({ question, text, action, onSend, ...button }) {
  const sheet = (close) => html`
    <${FormSheet} title=${question} action=${action} icon=${button.icon} onSend=${onSend} onClose=${close}><p>${text}</p><//>
  `;
  return html`<${Opener} sheet=${sheet} ...${button} />`;
}
