// Small shared pieces. A `tone` is info, good, warn, bad or plain.

import shapes from "../vendor/icons.js";
import { classes, html } from "./html.js";

export function Icon({ name }) {
  return html`
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      ${shapes[name].map(([tag, attributes]) => html`<${tag} ...${attributes} />`)}
    </svg>
  `;
}

export const Spinner = () => html`<span class="spinner" aria-hidden="true"></span>`;

/** `look` is any of primary, go, danger, quiet and large. With `href` it is a link. */
export function Button({ look, icon, busy, children, ...rest }) {
  const element = rest.href ? "a" : "button";
  return html`
    <${element} class=${classes("button", look)} type=${rest.href ? undefined : "button"} ...${rest}>
      ${busy ? html`<${Spinner} />` : icon && html`<${Icon} name=${icon} />`}${children}
    <//>
  `;
}

export function Badge({ tone = "plain", icon, busy, children }) {
  return html`
    <span class="badge tone-${tone}">${busy ? html`<${Spinner} />` : icon && html`<${Icon} name=${icon} />`}${children}</span>
  `;
}

/** A progress bar, which sweeps while `total` is unknown. */
export function Meter({ label, done, total }) {
  return html`
    <div class=${classes("meter", !total && "endless")} role="progressbar" aria-label=${label}
      aria-valuenow=${total ? done : undefined} aria-valuemax=${total || undefined}>
      <div style=${total ? { width: `${Math.max(2, (100 * done) / total)}%` } : {}}></div>
    </div>
  `;
}

/** A wide button that explains itself. */
export function Option({ tone = "info", title, meaning, ...rest }) {
  return html`
    <${Button} look="option tone-${tone}" ...${rest}>
      <span><strong>${title}</strong> <span class="soft">${meaning}</span></span>
    <//>
  `;
}

/** Links to the views of one screen: `tabs` maps the rest of the address to a label. */
export function Tabs({ screen, tabs, current }) {
  return html`
    <div class="tabs">
      ${Object.entries(tabs).map(
        ([id, label]) => html`<a href="#${screen}/${id}" aria-current=${id === current ? "page" : undefined}>${label}</a>`,
      )}
    </div>
  `;
}

export function Notice({ tone, icon = "circle-exclamation-point", lead, text, onDismiss, children }) {
  return html`
    <div class="notice tone-${tone}">
      <${Icon} name=${icon} />
      <p>${lead && html`<strong>${lead}</strong> `}${text}</p>
      ${children} ${onDismiss && html`<${Button} look="quiet" icon="x" aria-label="Dismiss" onClick=${onDismiss} />`}
    </div>
  `;
}

/** Why the service refused a form, beside the button that sent it. */
export const Refusal = ({ text }) => text && html`<div class="refusal" aria-live="assertive"><${Notice} tone="bad" text=${text} /></div>`;
