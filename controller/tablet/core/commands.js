// Taps that act on the machine or the campaign. Each is sent once, now or never: none is queued or retried.

import { path, post } from "./api.js";
import { accept, isFree, store, tell, update } from "./store.js";

const NO_REPLY = "No reply came, and this tablet will not try again. Look at the machine to see what happened.";

// A start that cannot get through soon must not get through later. Other commands may wait for a slow machine.
const PATIENCE_S = { start: 4, done: 4 };

async function command(name, address, body, seconds = PATIENCE_S[name] ?? 20) {
  if (!isFree()) return;
  update({ pending: name, message: null, stop: null });
  try {
    accept(await post(address, body, seconds));
  } catch (error) {
    tell("warn", error.code === "unreachable" ? NO_REPLY : error.message);
  } finally {
    update({ pending: null });
  }
}

const onMachine = (name, body) => command(name, path`machines/${store.machine.id}/${name}`, body);
const onCampaign = (name, body, id = store.machine.campaign.id) => command(name, path`campaigns/${id}/${name}`, body);

export const arm = () => onMachine("arm");
export const disarm = () => onMachine("disarm");
export const move = (round, name) => command(name, path`machines/${store.machine.id}/frame`, { round: round.id, move: name }, 120);
export const start = (round) => onMachine("start", { round: round.id });
export const undo = (answer) => onCampaign("undo", { answer });
export const replan = () => onCampaign("replan");
export const pause = () => onCampaign("pause");
export const resume = (campaign) => onCampaign("resume", {}, campaign.id);

export function replyToStep(step, reply, values) {
  return command(reply, path`machines/${store.machine.id}/steps`, { step: step.id, reply, ...values });
}

/** For forms, which show a refusal themselves. */
export async function amend(address, body) {
  accept(await post(address, body, 20));
}

/** Waits for no other command, and is tried even when the link seems dead. */
export async function stop() {
  update({ stop: "sending", message: null });
  try {
    accept(await post(path`machines/${store.machine.id}/stop`, {}, 3));
    update({ stop: "sent" });
    if (store.machine.step) location.hash = "run"; // a machine with no stop of its own needs a person, at once
  } catch {
    update({ stop: "failed" });
  }
}
