// Everything that the page knows. The whole page is drawn from it, again after each update.

export const store = {
  link: "connecting", // or "live", "away", "unpaired" or "broken": between this tablet and the service
  trouble: null, // why the service is "broken"
  session: null, // who this tablet is to the service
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

const ROLES = ["viewer", "operator", "engineer"];

/** Whether this tablet has at least this role. The service enforces it; the page only hides what would be refused. */
export const may = (role) => ROLES.indexOf(store.session?.role) >= ROLES.indexOf(role);

export const isFree = () => store.link === "live" && !store.pending;

/** Whether the service would take this action now; with none, whether this tablet can act at all. */
export const can = (action) => isFree() && may("operator") && (!action || store.machine.actions.includes(action));
