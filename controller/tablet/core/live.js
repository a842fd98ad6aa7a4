// Follows one machine's state over server-sent events, and finds the service again after any break.

import { get, path } from "./api.js";
import { sendQueued, wasAnsweredHere } from "./outbox.js";
import { savedInTab } from "./saved.js";
import { accept, store, tell, update } from "./store.js";

const SILENCE_MS = 12_000; // the service speaks every 5 s; dead Wi-Fi closes no socket
const RETRY_MS = 1_000;

let wanted, events, timer;
let attempt = 0;

/** Follows the machine with this id, or the first one if there is no id. */
export function follow(machineId) {
  wanted = machineId;
  // A browser allows six connections to a host. Hidden tabs give theirs up, so that Stop never waits for one.
  document.addEventListener("visibilitychange", () => (document.hidden ? hangUp() : connect()));
  connect();
}

function hangUp() {
  attempt += 1;
  events?.close();
  clearTimeout(timer);
  if (store.link === "live") update({ link: "connecting" });
}

function lose(link = "away", trouble = null) {
  hangUp();
  const saved = store.machine ? {} : savedInTab.get(`state.${wanted}`);
  update({ ...saved, link, trouble });
  timer = setTimeout(connect, RETRY_MS);
}

export async function connect() {
  hangUp();
  const mine = attempt;
  const [session, machines] = await Promise.all([path`session`, path`machines`].map((address) => get(address, 4).catch((error) => error)));
  if (mine !== attempt) return;
  if (session instanceof Error) return lose();
  update({ session });
  if (!session.role) {
    savedInTab.remove(`state.${wanted}`);
    return update({ link: "unpaired", machine: null, machines: [] });
  }
  if (machines instanceof Error) return machines.code === "storage" ? lose("broken", machines.message) : lose();

  // Never drift to another machine: the operator would arm one that they did not mean.
  const id = wanted ?? store.machine?.id ?? machines[0]?.id;
  if (!machines.some((machine) => machine.id === id)) return update({ machines, machine: null, link: "live" });
  update({ machines });
  listen(id);
}

function listen(id) {
  timer = setTimeout(lose, SILENCE_MS);
  events = new EventSource(path`machines/${id}/events`);
  events.onerror = () => lose();
  events.onmessage = (event) => {
    clearTimeout(timer);
    timer = setTimeout(lose, SILENCE_MS);
    receive(JSON.parse(event.data));
  };
}

function receive(machine) {
  const before = store.machine;
  // A restarted service counts its revisions afresh, so the first state of a connection always stands.
  if (store.link === "live" && before) accept(machine);
  else update({ machine, link: "live" });
  savedInTab.set(`state.${wanted}`, { machine: store.machine, session: store.session });

  const answered = before?.question && store.machine.campaign.answers > before.campaign.answers;
  if (answered && !wasAnsweredHere(before.question)) tell("info", "That question was answered on another tablet.");
  sendQueued();
}
