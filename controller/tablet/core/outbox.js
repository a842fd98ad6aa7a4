// Answers stay on the tablet until the service has acknowledged or refused them. Nothing else is ever queued.

import { path, post } from "./api.js";
import { savedAnswers } from "./saved.js";
import { accept, store, tell, update } from "./store.js";

// Any other failure may pass, so the answer is kept.
const FINAL_REFUSALS = ["stale", "refused", "invalid", "not_found"];

const keyOf = (question, showing) => `${question}.${showing}`;
const answeredHere = new Set();
let sending = false;

update({ queued: savedAnswers.all() });

export function isQueued(question) {
  return store.queued.some((entry) => entry.key === keyOf(question.id, question.showing));
}

export function wasAnsweredHere(question) {
  return isQueued(question) || answeredHere.has(keyOf(question.id, question.showing));
}

export function queueAnswer(question, answer) {
  if (isQueued(question)) return;
  const entry = {
    key: keyOf(question.id, question.showing),
    campaign: store.machine.campaign.id,
    request: { question: question.id, showing: question.showing, ...answer },
  };
  const stored = savedAnswers.set(entry.key, entry);
  update({ queued: [...store.queued, entry], message: null, stop: null });
  if (!stored && store.link !== "live") tell("warn", "This browser cannot store your answer. Keep the page open.");
  sendQueued();
}

/** Called again with each state that arrives, which is the retry. */
export async function sendQueued() {
  if (sending) return;
  sending = true;
  while (store.queued.length && (await deliver(store.queued[0])));
  sending = false;
}

async function deliver(entry) {
  try {
    accept(await post(path`campaigns/${entry.campaign}/answers`, entry.request));
    answeredHere.add(entry.key);
    if (entry.heldUp) update({ message: null });
  } catch (error) {
    if (!FINAL_REFUSALS.includes(error.code)) {
      if (error.code !== "unreachable") {
        entry.heldUp = true;
        // A fault of the computer has a notice of its own, and an unpaired tablet a screen.
        update({ message: ["storage", "unpaired"].includes(error.code) ? null : { tone: "bad", text: error.message } });
      }
      return false;
    }
    tell("warn", `Your answer was not counted. ${error.message}`);
  }
  savedAnswers.remove(entry.key);
  update({ queued: store.queued.filter((other) => other !== entry) });
  return true;
}
