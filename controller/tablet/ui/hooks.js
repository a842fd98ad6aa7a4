import { get, path } from "../core/api.js";
import { savedInTab } from "../core/saved.js";
import { store } from "../core/store.js";
import { useEffect, useLayoutEffect, useReducer, useState } from "./html.js";

/** Fetches `address`, if there is one, and again when `version` changes or the link returns. Old data stays on show meanwhile. */
export function useResource(address, version) {
  const [result, setResult] = useState({});
  const [attempt, setAttempt] = useState(0);
  useLayoutEffect(() => {
    if (!address) return;
    const wanted = new AbortController();
    get(address, 300, wanted.signal).then(
      (data) => setResult({ data, version }),
      (error) => wanted.signal.aborted || setResult(({ data }) => ({ data, error })),
    );
    return () => wanted.abort();
  }, [address, version, attempt, store.link === "live"]);

  return { ...result, outdated: result.version !== version, refresh: () => setAttempt(attempt + 1) };
}

/** Something of the campaign on show, kept up to date. */
export function useCampaign({ campaign }, route) {
  return useResource([path`campaigns/${campaign.id}`, route].filter(Boolean).join("/"), campaign.revision);
}

/** A count that goes up every so many seconds. */
export function useTicks(seconds) {
  const [ticks, tick] = useReducer((before) => before + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 1000 * seconds);
    return () => clearInterval(timer);
  }, []);
  return ticks;
}

/** For forms: `send(work)` runs one request at a time, and `refusal` says why the last one failed. */
export function useSending() {
  const [state, setState] = useState({});
  async function send(work) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ refusal: error.message });
    }
  }
  return { ...state, send };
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
