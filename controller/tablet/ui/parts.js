// How machines, parts and settings look, wherever they appear.

import { formatValue } from "../core/format.js";
import { Badge } from "./controls.js";
import { classes, html } from "./html.js";

/** A tone and a word. */
export function conditionOf(machine) {
  if (!machine.connected) return ["bad", "Machine away"];
  if (machine.step) return ["warn", "Needs you"];
  if (machine.phase === "making") return ["good", "Running"];
  return machine.armed ? ["warn", "Armed"] : ["plain", "Disarmed"];
}

export const PART_STATUS = {
  planned: { text: "Waiting", tone: "plain", icon: "clock" },
  setting: { text: "Setting up", tone: "info", busy: true },
  running: { text: "Being made", tone: "info", busy: true },
  made: { text: "Made", tone: "good", icon: "check" },
  failed: { text: "Bad settings", tone: "bad", icon: "ban" },
  mishap: { text: "Mishap", tone: "warn", icon: "package-x" },
  unknown: { text: "Needs a look", tone: "warn", icon: "circle-question-mark" },
  dropped: { text: "Not made", tone: "plain", icon: "x" },
};

export const FAULT_MEANING = {
  failed: "The recipe spoilt it. dialin will steer away from such settings.",
  mishap: "Bad luck, not the recipe. dialin learns nothing from it.",
};

export function StatusBadge({ status }) {
  const { text, ...look } = PART_STATUS[status];
  return html`<${Badge} ...${look}>${text}<//>`;
}

/** The picture or tasting notes that a simulated machine gives in place of a real part. */
export function Specimen({ part }) {
  return html`
    ${part.picture && html`<img class="picture" src=${part.picture} alt="Picture of ${part.code}" draggable=${false} />`}
    ${part.notes && html`<span class="notes">${part.notes}</span>`}
  `;
}

export function Quantity({ setting }) {
  return html`<span class=${classes("quantity", typeof setting.value === "string" && "named")}>${formatValue(setting.value)}${setting.unit && html` <small>${setting.unit}</small>`}</span>`;
}
