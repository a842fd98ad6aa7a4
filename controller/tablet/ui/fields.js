// Labelled inputs, sized for gloves.

import { Button, Icon } from "./controls.js";
import { classes, html, useId } from "./html.js";

/** `input` is given the attributes that tie it to its label and its message. */
function Field({ label, hint, problem, input }) {
  const id = useId();
  const message = problem ?? hint;
  const attributes = { id, class: "input", "aria-invalid": Boolean(problem), "aria-describedby": message ? `${id}-message` : undefined };
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${input(attributes)}
      ${message && html`<p class=${problem ? "problem" : "soft small"} id="${id}-message">${message}</p>`}
    </div>
  `;
}

export function TextField({ label, hint, problem, text, onText, lines, ...rest }) {
  const input = (attributes) => html`
    <${lines ? "textarea" : "input"} ...${attributes} rows=${lines} autocomplete="off" maxlength="80" value=${text}
      onInput=${(event) => onText(event.target.value)} ...${rest} />
  `;
  return html`<${Field} label=${label} hint=${hint} problem=${problem} input=${input} />`;
}

export const NoteField = (field) => html`<${TextField} lines="2" maxlength="2000" ...${field} />`;

/** Holds the text as typed; `parseNumber` reads it. */
export function NumberField(field) {
  return html`<${TextField} inputmode="decimal" maxlength="24" onFocus=${(event) => event.target.select()} ...${field} />`;
}

export function SelectField({ choices, describe = String, value, onValue, ...field }) {
  const input = (attributes) => html`
    <select ...${attributes} onChange=${(event) => onValue(choices[event.target.selectedIndex])}>
      ${choices.map((choice) => html`<option selected=${choice === value}>${describe(choice)}</option>`)}
    </select>
  `;
  return html`<${Field} ...${field} input=${input} />`;
}

export function Check({ checked, hint, onChange, children }) {
  return html`
    <button type="button" class="check" role="checkbox" aria-checked=${Boolean(checked)} onClick=${() => onChange(!checked)}>
      <span class="check-box"><${Icon} name="check" /></span>
      <span>${children}${hint && html` <span class="soft small">${hint}</span>`}</span>
    </button>
  `;
}

/** One of a few: `choices` maps each value to its words. */
export function Segments({ label, choices, value, onValue }) {
  return html`
    <fieldset class="field">
      <legend>${label}</legend>
      <div class="segments">
        ${Object.entries(choices).map(([choice, text]) => html`<${Button} aria-pressed=${choice === value} onClick=${() => onValue(choice)}>${text}<//>`)}
      </div>
    </fieldset>
  `;
}

export function FileButton({ look, accept, onFile, children }) {
  return html`
    <label class=${classes("button file", look)}>
      <${Icon} name="file-up" />${children}
      <input type="file" accept=${accept} onChange=${({ target }) => target.files[0] && onFile(target.files[0])} />
    </label>
  `;
}
