// A campaign's job as a form: its fields, and the way from what was typed back to the service's tables.
// A row is {name, table, edits}. Only edited fields are read, so whatever was not touched goes back as it came.

import { parseNumber, parseNumbers } from "../../core/format.js";

const isListed = (table) => table.choices != null || table.levels != null;
const isNumeric = (table) => table.low != null;

const number = (key, label, more) => ({ key, label, type: "number", ...more });
const text = (key, label, more) => ({ key, label, type: "text", ...more });
const flag = (key, label, hint, more) => ({ key, label, hint, type: "flag", ...more });

const LABEL = text("label", "Shown as", { extra: true, when: (_, row) => !row.added });
const UNIT = text("unit", "Unit");

const QUESTIONS = {
  auto: "Let dialin choose each time",
  pass: "Mark the acceptable ones",
  choice: "Keep those that no other beats",
  best: "Pick the best one",
  ranking: "Put them in order",
  measure: "Type a number for each",
};

/** A field is shown `when` its table suits it; an `extra` one only under "More". */
export const SECTIONS = {
  settings: {
    title: "Settings",
    hint: "What dialin may try, and what you use today.",
    kinds: { "Add a range": { low: null }, "Add fixed steps": { levels: [] }, "Add a list of names": { choices: [] } },
    fields: [
      number("low", "Lowest", { needed: true, when: (table) => !isListed(table) }),
      number("high", "Highest", { needed: true, when: (table) => !isListed(table) }),
      number("step", "Step", { when: (table) => !isListed(table) }),
      { key: "levels", label: "Values", type: "numbers", needed: true, wide: true, when: (table) => table.levels != null },
      { key: "choices", label: "Names", type: "names", needed: true, wide: true, when: (table) => table.choices != null },
      number("start", "Today", { when: (table) => table.choices == null }),
      { key: "start", label: "Today", type: "member", medium: true, when: (table) => table.choices != null },
      { ...UNIT, when: (table) => table.choices == null },
      number("was", "In earlier parts", { placeholder: "As today", medium: true, when: (table, row) => row.late && table.choices == null }),
      { key: "was", label: "In earlier parts", type: "member", medium: true, when: (table, row) => row.late && table.choices != null },
      LABEL,
      flag("shared", "One value for a whole round", "Such as the layer height of a plate.", { extra: true }),
      flag("log", "Ratios matter", "10 to 20 is as large a change as 100 to 200.", { extra: true, when: (table) => table.choices == null }),
    ],
  },
  outcomes: {
    title: "Numbers",
    hint: "Measured, now or weeks later, or computed from the settings.",
    kinds: { "Add a number": {} },
    fields: [
      { key: "goal", label: "Aim", type: "select", options: { "": "None", higher: "Higher", lower: "Lower" } },
      number("low", "At least"),
      number("high", "At most"),
      UNIT,
      text("formula", "Formula, if it is computed", { wide: true, nullable: true, extra: (table) => table.formula == null }),
      LABEL,
    ],
  },
  constraints: {
    title: "Rules",
    hint: "No recipe will break one. For example: 40 <= power / speed <= 120",
    kinds: { "Add a rule": {} },
    fields: [text("formula", "Formula", { needed: true, wide: true })],
  },
  conditions: {
    title: "Conditions",
    hint: "What nobody chooses, such as a lot or an age. Each part records them.",
    kinds: { "Add a lot or name": {}, "Add an amount": { low: 0, high: 100 } },
    fields: [
      text("start", "At the start", { needed: true, when: (table) => !isNumeric(table) }),
      number("start", "At the start", { needed: true, when: isNumeric }),
      number("low", "Lowest", { needed: true, when: isNumeric }),
      number("high", "Highest", { needed: true, when: isNumeric }),
      number("per_day", "Grows each day", { blank: 0, when: isNumeric }),
      { ...UNIT, when: isNumeric },
      LABEL,
    ],
  },
};

export const NAME = text("name", "Name of the campaign", { needed: true, placeholder: "Such as 3 mm steel" });

export const JUDGING = [
  { key: "question", label: "What you are asked", type: "select", options: QUESTIONS, wide: true },
  number("size", "Parts in a question", { needed: true }),
  number("new", "Of which new", { placeholder: "Automatic" }),
  number("plate", "Parts on a plate", { placeholder: "No plate" }),
  number("columns", "Places in a row", { placeholder: "Automatic" }),
  number("max_move", "Largest move (%)", { placeholder: "Any", scale: 100 }),
  flag("parts_keep", "Parts keep", "They can be judged again later, which saves making new ones."),
  flag("from_memory", "Compare from memory", "If parts do not keep: in place of making one again."),
];

export const fieldsOf = (fields, row) => fields.filter(({ when }) => !when || when(row.table, row));

// Names are set apart by commas, or by semicolons if one has a comma in it.
const joinNames = (names) => names.join(names.some((name) => String(name).includes(",")) ? "; " : ", ");
const splitNames = (typed) => typed.split(typed.includes(";") ? ";" : ",").map((name) => name.trim()).filter(Boolean);

/** What a field shows: text, or a flag's state. */
export function entryOf({ key, type, scale }, { table, edits }) {
  if (key in edits) return edits[key];
  const value = table[key];
  if (type === "flag") return Boolean(value);
  if (value == null) return "";
  if (type === "names" || type === "numbers") return joinNames(value);
  return String(scale ? Number((value * scale).toPrecision(12)) : value);
}

/** What a field means, as {value} or {problem}. */
export function read(field, row) {
  const { key, type, needed, nullable, scale = 1, blank = null } = field;
  const entry = entryOf(field, row);
  if (type === "flag") return { value: entry };
  if (!entry.trim()) return needed ? { problem: "Fill this in." } : { value: type === "text" && !nullable ? "" : blank };
  if (!(key in row.edits)) return { value: row.table[key] };
  const known = (name) => row.table.choices.find((choice) => String(choice) === name) ?? name;
  if (type === "names") return { value: splitNames(entry).map(known) };
  if (type === "member") return { value: known(entry) };
  if (type === "numbers") return parseNumbers(entry);
  if (type !== "number") return { value: entry.trim() };
  const { value, problem } = parseNumber(entry);
  return problem ? { problem } : { value: value / scale };
}

export const namesIn = (row) => splitNames(entryOf({ key: "choices", type: "names" }, row));

/** A formula can use only letters, digits and underscores, so a new row's words become its label. */
export const keyOf = ({ name, added }) => (added ? name.trim().toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "") : name);

export function nameProblem(row, rows) {
  if (!keyOf(row)) return "Give it a name.";
  return row.added && rows.some((other) => other !== row && keyOf(other) === keyOf(row)) ? "This name is taken." : undefined;
}

export function draftOf({ campaign, ...job }) {
  const rowsOf = (tables) => Object.entries(tables).map(([name, table]) => ({ name, table: typeof table === "string" ? { formula: table } : table, edits: {} }));
  return { campaign: { table: campaign, edits: {} }, ...Object.fromEntries(Object.keys(SECTIONS).map((section) => [section, rowsOf(job[section])])) };
}

/** The job that a draft describes, or null while any field has a problem. */
export function jobOf(draft) {
  let sound = true;
  function tableOf(fields, row) {
    const readings = fieldsOf(fields, row).map((field) => [field.key, read(field, row)]);
    sound &&= readings.every(([, { problem }]) => !problem);
    return { ...row.table, ...Object.fromEntries(readings.map(([key, { value }]) => [key, value])) };
  }
  const job = { campaign: tableOf([NAME, ...JUDGING], draft.campaign) };
  for (const [section, { fields }] of Object.entries(SECTIONS)) {
    const tables = draft[section].map((row) => {
      sound &&= !nameProblem(row, draft[section]);
      const table = { ...tableOf(fields, row), ...(row.added && { label: row.name.trim() }) };
      return [keyOf(row), section === "constraints" ? table.formula : table];
    });
    job[section] = Object.fromEntries(tables);
  }
  return sound ? job : null;
}
