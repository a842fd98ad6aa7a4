"""What each kind of verdict says about the looks behind it: a set of inequalities.

Looks are `u[criterion, look]`, and a block is the looks from `a` up to `b`.
"""

import numpy as np

from dialin.models.answers import Kind
from dialin.models.compiled import compiled, inner
from dialin.models.evidence import Ints
from dialin.models.settings import Floats


@inner
def _blend(u: Floats, i: int) -> float:
    total = 0.0
    for e in range(len(u)):
        total += u[e, i]
    return total


@inner
def _beats(u: Floats, i: int, j: int, threshold: float) -> bool:
    """Ahead on every criterion, and noticeably on at least one."""
    ahead, noticeably = True, False
    for e in range(len(u)):
        lead = u[e, i] - u[e, j]
        ahead &= lead > 0
        noticeably |= lead > threshold
    return ahead & noticeably


@inner
def _beaten(u: Floats, a: int, b: int, j: int, threshold: float) -> bool:
    beaten = False
    for i in range(a, b):
        beaten |= _beats(u, i, j, threshold)
    return beaten


@inner
def _passes(u: Floats, i: int) -> bool:
    passes = True
    for e in range(len(u)):
        passes &= u[e, i] > 0
    return passes


@inner
def agrees(kind: int, u: Floats, marks: Ints, a: int, b: int, threshold: float) -> bool:
    """Whether an operator who saw these looks, and did not slip, would give this verdict."""
    right = True
    if kind == Kind.ORDER:
        for i in range(a, b - 1):
            right &= _blend(u, i) > _blend(u, i + 1)
    elif kind == Kind.BEST:
        leader, lead = a, _blend(u, a)
        for i in range(a + 1, b):
            blend = _blend(u, i)
            if blend > lead:
                leader, lead = i, blend
        right = marks[leader] == 1
    elif kind == Kind.PASS:
        for i in range(a, b):
            right &= _passes(u, i) == (marks[i] == 1)
    elif kind == Kind.ANY_PASS:
        right = False
        for i in range(a, b):
            right |= _passes(u, i)
    else:
        noticed = 0.0 if kind == Kind.TRADE_OFF else threshold
        for j in range(a, b):
            if _beaten(u, a, b, j, noticed) == (marks[j] == 1):
                return False
        if kind == Kind.TIE:
            for e in range(len(u)):
                for i in range(a, b):
                    for j in range(a, b):
                        right &= marks[i] * marks[j] * (u[e, i] - u[e, j]) < threshold
    return right


@compiled
def kept(looks: Floats, threshold: float) -> Floats:
    """For (draws, criteria, n) looks, (draws, n) ones where no other part beats a part."""
    out = np.empty((len(looks), looks.shape[2]))
    for s in range(len(looks)):
        for j in range(looks.shape[2]):
            out[s, j] = not _beaten(looks[s], 0, looks.shape[2], j, threshold)
    return out


@compiled
def agreement(kind: int, looks: Floats, marks: Ints, threshold: float) -> float:
    """The share of (draws, criteria, n) looks that agree with a verdict."""
    count = 0
    for u in looks:
        count += agrees(kind, u, marks, 0, len(marks), threshold)
    return count / len(looks)


@compiled
def _choices(looks: Floats, shown: Ints, options: Ints, threshold: float) -> Ints:
    """A bit for each kept part. The inner loops run along the options, so that they are vectorised."""
    count, size = len(shown), len(options)
    out, offered = np.empty((len(looks), size), np.int64), np.empty((looks.shape[1], size))
    least, most = np.empty(size), np.empty(size)  # of each option's leads over one shown part
    for s in range(len(looks)):
        u, reply = looks[s], out[s]
        reply[:] = (2 << count) - 1
        for e in range(len(u)):
            for o in range(size):
                offered[e, o] = u[e, options[o]]
        for n in range(count):
            beaten = False
            for i in shown:
                beaten |= _beats(u, i, shown[n], threshold)
            least[:], most[:] = np.inf, -np.inf
            for e in range(len(u)):
                own = u[e, shown[n]]
                for o in range(size):
                    lead = offered[e, o] - own
                    least[o], most[o] = min(least[o], lead), max(most[o], lead)
            for o in range(size):
                wins, loses = (least[o] > 0) & (most[o] > threshold), (most[o] < 0) & (-least[o] > threshold)
                reply[o] &= ~(((beaten | wins) << n) | (loses << count))
    return np.ascontiguousarray(out.T)


@compiled
def replies(kind: int, looks: Floats, shown: Ints, options: Ints, threshold: float) -> Ints:
    """(options, draws) a number for the verdict on `shown` and one more part, given (draws, criteria, n) looks."""
    if kind == Kind.CHOICE:
        return _choices(looks, shown, options, threshold)
    out, count = np.empty((len(options), len(looks)), np.int64), len(shown)
    blends = np.empty(count)
    for s in range(len(looks)):
        u, before = looks[s], 0
        for n in range(count):
            blends[n] = _blend(u, shown[n])
            if kind == Kind.BEST:
                before = n if blends[n] > blends[before] else before
            elif kind == Kind.ORDER:
                before *= n + 1
                for m in range(n):
                    before += blends[m] > blends[n]
            else:
                before = 2 * before + _passes(u, shown[n])
        for o in range(len(options)):
            j = options[o]
            if kind == Kind.BEST:
                reply = count if count and _blend(u, j) > blends[before] else before
            elif kind == Kind.ORDER:
                reply, blend = before * (count + 1), _blend(u, j)
                for n in range(count):
                    reply += blends[n] > blend
            else:
                reply = 2 * before + _passes(u, j)
            out[o, s] = reply
    return out


def arranged(kind: int, u: Floats, marks: Ints, threshold: float) -> Floats:
    """Looks of the same spread as one block's `u` that agree with its verdict, wherever any can."""
    marked, margin = marks == 1, 0.5 * threshold
    if kind in (Kind.PASS, Kind.ANY_PASS):
        return np.where(marked | (kind == Kind.ANY_PASS), np.maximum(u, margin), np.minimum(u, -margin))
    if kind in (Kind.ORDER, Kind.BEST):
        blend = u.sum(axis=0)
        wanted = np.arange(len(marks)) if kind == Kind.ORDER else np.argsort(np.where(marked, -np.inf, -blend))
        out = np.empty_like(u)
        out[:, wanted] = u[:, np.argsort(-blend)]
        return out
    out = u.copy()
    if kind == Kind.TIE or len(u) == 1:
        out[:, marked] = u[:, marked].mean(axis=1, keepdims=True) + margin * np.linspace(0, 1, marked.sum())
    else:
        along = np.flatnonzero(marked)[np.argsort(u[0, marked] - u[1, marked])]
        out[0, along], out[1, along] = np.sort(u[0, marked]), np.sort(u[1, marked])[::-1]
    for j in np.flatnonzero(~marked):
        leads = out[:, marked] - out[:, [j]]
        out[:, j] += np.minimum(leads[:, leads.min(axis=0).argmax()] - 3 * margin, 0)
    return out
