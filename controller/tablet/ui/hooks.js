import { get, path } from "../core/api.js";
import { savedInTab } from "../core/saved.js";
import { store } from "../core/store.js";
import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "./html.js";

/** Fetches `address`, if there is one, and again when `version` changes or the link returns. Old data stays until there is new. */
export function useResource(address, version) {
  const [result, setResult] = useState({});
  const [attempt, setAttempt] = useState(0);
  useLayoutEffect(() => {
    if (!address) return;
    const wanted = new AbortController();
    get(address, 300, wanted.signal).then(
      (data) => setResult((last) => (data ? { data, version } : { data: last.data })),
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

/** Something that the engine works out. The newest shows at once, and no request is left waiting in the way of Stop. */
export function useAdvice({ campaign, engine }, route, query) {
  const address = `${path`campaigns/${campaign.id}/${route}`}?${new URLSearchParams({ ...query, wait: false })}`;
  const resource = useResource(address, campaign.revision);
  const stale = resource.version === undefined || !resource.data.up_to_date;
  const behind = stale || resource.outdated; // outdated alone lasts only until the service replies
  const heard = useRef(engine.views);
  useLayoutEffect(() => {
    if (!stale || heard.current === engine.views) return;
    heard.current = engine.views;
    resource.refresh();
  });
  return { ...resource, stale, behind, status: resource.error?.message ?? (behind ? "Taking in the latest changes…" : null) };
}

/** That nothing had been learned before the latest answer is not worth showing. */
export function useRecommendation(machine) {
  const { data, ...resource } = useAdvice(machine, "recommendation");
  return { ...resource, data: data?.up_to_date || data?.recipes.length ? data : undefined };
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
