import { get } from "../core/api.js";
import { savedInTab } from "../core/saved.js";
import { store } from "../core/store.js";
import { useEffect, useLayoutEffect, useState } from "./html.js";

/** Fetches `address`, and again when `version` changes or the link returns. Old data stays on show meanwhile. */
export function useResource(address, version) {
  const [result, setResult] = useState({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let current = true;
    get(address).then(
      (data) => current && setResult({ data, version }),
      (error) => current && setResult({ error }),
    );
    return () => (current = false);
  }, [address, version, attempt, store.link === "live"]);

  function reload() {
    setResult({});
    setAttempt(attempt + 1);
  }
  return { ...result, outdated: result.version !== version, reload };
}

/** State that survives a reload or a look at another screen, for as long as `id` stays the same. */
export function useDraft(name, id, blank) {
  const [draft, setDraft] = useState(() => {
    const saved = savedInTab.get(name);
    return saved?.id === id ? saved.draft : blank;
  });
  useLayoutEffect(() => void savedInTab.set(name, { id, draft }), [draft]);
  return [draft, setDraft];
}

/** The size of an element, kept up to date. */
export function useSize(ref) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}
