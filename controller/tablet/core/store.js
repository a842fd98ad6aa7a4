// Everything that the page knows. The whole page is drawn from it, again after each update.

export const store = {
  link: "connecting", // or "live" or "away": between this tablet and the service
  machines: [], // as they were when the link last came up
  machine: null, // the latest MachineState of the one on show
  pending: null, // the name of the command that awaits its reply
  queued: [], // answers that the service has not yet acknowledged
  message: null, // {tone, text}: what came of this tablet's last tap
  stop: null, // "sending", "sent" or "failed"
};

const listeners = new Set();

export function subscribe(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function update(changes) {
  Object.assign(store, changes);
  for (const listener of listeners) listener();
}

export function tell(tone, text) {
  update({ message: { tone, text } });
}

/** Shows a state, unless a newer one overtook it on the way. */
export function accept(machine) {
  if (machine.id === store.machine?.id && machine.revision >= store.machine.revision) update({ machine });
}

/** Whether the service would take this action now. */
export function can(action) {
  return store.link === "live" && !store.pending && store.machine.actions.includes(action);
}
