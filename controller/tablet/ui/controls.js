// Small shared pieces. A `tone` is info, good, warn, bad or plain.

import shapes from "../vendor/icons.js";
import { classes, html, useId } from "./html.js";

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

/** Holds the text as typed; `parseNumber` reads it. */
export function NumberField({ label, text, problem, onText }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      <input class="input" id=${id} inputmode="decimal" autocomplete="off" maxlength="24" value=${text}
        aria-invalid=${Boolean(problem)} aria-describedby=${problem && `${id}-problem`}
        onFocus=${(event) => event.target.select()} onInput=${(event) => onText(event.target.value)} />
      ${problem && html`<p class="problem" id="${id}-problem">${problem}</p>`}
    </div>
  `;
}

export function SelectField({ label, choices, value, onValue }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      <select class="input" id=${id} onChange=${(event) => onValue(choices[event.target.selectedIndex])}>
        ${choices.map((choice) => html`<option selected=${choice === value}>${choice}</option>`)}
      </select>
    </div>
  `;
}
