// JSON that outlives a reload. A browser may refuse storage, and the page then works on without it.

function shelf(storageName, prefix) {
  function attempt(action) {
    try {
      return action(window[storageName]);
    } catch {
      return null;
    }
  }
  const read = (key) => attempt((storage) => JSON.parse(storage.getItem(key)));
  return {
    get: (key) => read(prefix + key),
    all: () => (attempt(Object.keys) ?? []).filter((key) => key.startsWith(prefix)).map(read).filter(Boolean),
    /** Returns whether the value was stored. */
    set: (key, value) => attempt((storage) => storage.setItem(prefix + key, JSON.stringify(value))) !== null,
    remove: (key) => attempt((storage) => storage.removeItem(prefix + key)),
  };
}

export const savedAnswers = shelf("localStorage", "dialin.answer.");
export const savedInTab = shelf("sessionStorage", "dialin.");
