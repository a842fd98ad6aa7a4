// An answer in the making: what each tap does to it, and what would be sent. No drawing and no I/O.

import { formatList, parseNumber } from "../../core/format.js";

/** `picked` is in the order tapped; `faults` maps a part to "failed" or "mishap"; `absent` ones are judged from memory. */
export const BLANK = { picked: [], faults: {}, texts: {}, absent: {}, special: null };

const isGroup = (special) => special === "tied" || special === "trade_off";

export const soundParts = (question, draft) => question.parts.map(({ id }) => id).filter((id) => !draft.faults[id]);

export function pick(question, draft, id) {
  const group = isGroup(draft.special);
  const special = group ? draft.special : null;
  if (draft.picked.includes(id)) return { ...draft, special, picked: draft.picked.filter((other) => other !== id) };
  return { ...draft, special, picked: question.kind === "best" && !group ? [id] : [...draft.picked, id] };
}

export function chooseSpecial(question, draft, special) {
  if (draft.special === special) return { ...draft, special: null, picked: [] };
  if (!isGroup(special)) return { ...draft, special, picked: [] };
  const alreadyPicked = question.kind !== "ranking" && draft.picked.length > 1;
  return { ...draft, special, picked: alreadyPicked ? draft.picked : soundParts(question, draft) };
}

/** A `fault` of null clears it. */
export function markFault(draft, id, fault) {
  return { ...draft, faults: { ...draft.faults, [id]: fault }, picked: draft.picked.filter((other) => other !== id) };
}

export function typeValue(draft, id, text) {
  return { ...draft, special: null, texts: { ...draft.texts, [id]: text } };
}

/** The order so far. The last part needs no tap. */
export function order(question, draft) {
  const rest = soundParts(question, draft).filter((id) => !draft.picked.includes(id));
  return rest.length === 1 ? [...draft.picked, ...rest] : draft.picked;
}

function verdictOf(question, draft) {
  const { special, picked } = draft;
  const sound = soundParts(question, draft);
  const codes = (ids) => ids.map((id) => question.parts.find((part) => part.id === id).code);
  const named = picked.length > 3 ? `${picked.length} parts` : formatList(codes(picked));

  if (!sound.length) return { verdict: "skip", label: "Send: all spoilt" };
  if (special === "skip") return { verdict: special, label: "Skip these" };
  if (special === "all_bad") return { verdict: special, label: "Send: all bad" };
  if (special) {
    if (picked.length < 2) return { label: "Tap two or more" };
    return { verdict: special, parts: picked, label: special === "tied" ? "Send: alike" : "Send: each its own way" };
  }
  if (question.kind === "measure") {
    const values = sound.map((id) => [id, parseNumber(draft.texts[id] ?? "").value]);
    if (values.some(([, value]) => value === undefined)) return { label: "Enter every number" };
    return { verdict: "values", values: Object.fromEntries(values), label: "Send the numbers" };
  }
  if (question.kind === "ranking") {
    const parts = order(question, draft);
    if (parts.length < sound.length) return { label: parts.length ? "Tap the next best" : "Tap the best first" };
    return { verdict: "order", parts, label: "Send this order" };
  }
  if (!picked.length) return { label: "Tap a part" };
  return { verdict: "kept", parts: picked, label: `${{ best: "Pick", choice: "Keep", pass: "Pass" }[question.kind]} ${named}` };
}

/** The send button's `label`, and the `answer` to send once it is complete. */
export function conclusion(question, draft) {
  const { label, ...answer } = verdictOf(question, draft);
  const withFault = (fault) => Object.keys(draft.faults).filter((id) => draft.faults[id] === fault);
  const from_memory = Object.values(draft.absent).includes(true);
  return { label, answer: answer.verdict && { ...answer, failed: withFault("failed"), mishap: withFault("mishap"), from_memory } };
}
