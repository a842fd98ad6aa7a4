"""Choosing the next question, and what to recommend."""

import numpy as np
from scipy.special import ndtr

from dialin.models import candidates
from dialin.models.acquisition import best_option, improvement, worth
from dialin.models.beliefs import Beliefs
from dialin.models.settings import Floats
from dialin.models.space import Space
from dialin.models.tune import T


def _leaders(beliefs, points, count, rng):
    w = worth(beliefs.thinned(4).draw(points, 128, rng, joint=False), rng)
    wins = np.bincount(w.argmax(1), minlength=len(points))
    return np.lexsort((-w.mean(0), -wins))[:count]


def summit(space, posterior, seeds, rng, rounds=4, count=100):
    pool = seeds
    for width in np.geomspace(0.2, 0.03, rounds):
        top = pool[np.argsort(-posterior.mean(pool)[0])[:4]]
        pool = np.concatenate([top, (top.mean(0))[None], candidates.around(space, top, count, (width / 3, width), rng)])
        pool = space.snap(pool)
    return pool[np.argsort(-posterior.mean(pool)[0])[:1]]


def shortlist(space, beliefs, made, rng, size):
    rough = beliefs.thinned(4)
    seeds = space.snap(made[_leaders(beliefs, made, 8 if beliefs.single else 16, rng)])
    if beliefs.single:
        peak = summit(space, rough.single, seeds, rng, 3)
        seeds = np.concatenate([peak, peak, peak, seeds])
    pool = np.concatenate([seeds, candidates.around(space, seeds, 400, (0.03, 0.35), rng), candidates.scattered(space, 200, rng)])
    for stage in range(2):
        pool = candidates.distinct(pool)
        # relative to the leader, with which nearby points share most of their uncertainty
        if beliefs.single:
            promise = np.zeros(len(pool))
            for (f,) in rough.single.components:
                means, var = f.marginals(np.concatenate([peak, pool]))
                sd = np.sqrt(np.maximum(var[1:] + var[0] - 2 * f.covariance(peak, pool)[0], 0) + (means[:, 1:] - means[:, :1]).var(0) + 1e-9)
                z = (means[:, 1:] - means[:, :1]).mean(0) / sd
                promise += sd * (z * ndtr(z) + np.exp(-z * z / 2) / 2.5066)
        else:
            w = worth(rough.draw(pool, 128, rng, joint=False), rng)
            promise = improvement(w, np.quantile(w, 0.9, axis=1))
        promise *= beliefs.chance_made(pool, rng)
        key = np.log(promise + 1e-300) + T("gumbel", 0.3) * rng.gumbel(size=len(pool))
        best = pool[np.argsort(-key)]
        pool = np.concatenate([best[:size], candidates.around(space, best[:24], 300, (0.03, 0.2), rng)])
    near = candidates.around(space, seeds, size // 4, (0.02, 0.15), rng)
    return candidates.distinct(np.concatenate([seeds[:1], best[: size - len(near)], near]), made)


def _eta(z):
    z = np.clip(z, -6, 6)
    p = 0.97 * ndtr(z) + 0.015
    return 0.94 * np.exp(-z * z) / (2 * np.pi) / (p * (1 - p))


def plan(space: Space, beliefs: Beliefs, made: Floats, at_hand, question, size, new, rng):
    """Rows of earlier parts, and new points."""
    at_hand = np.array(at_hand, dtype=int)
    if len(at_hand) > 48:
        at_hand = at_hand[_leaders(beliefs, made[at_hand], 48, rng)]
    fresh = shortlist(space, beliefs, made, rng, T("short", 120))
    k = len(at_hand)
    x = np.concatenate([made[at_hand], fresh])
    fs = beliefs.draw(x, T("S", 1024), rng)
    w = worth(fs, rng)
    chance = beliefs.chance_made(fresh, rng)
    new = max(new, size - k)
    mode = T("acq", "eubo")
    noise = beliefs.hedge[0][1].look_noise
    mean = w.mean(0)
    if k:
        lead = int(mean[:k].argmax())
    base = None if not k else w[:, :k].max(1) if T("allbase", not beliefs.single) else w[:, lead].copy()
    if T("peakbase", 0):
        base = w[:, mean.argmax()].copy()
    picked = [k + j for j in best_option(np.ascontiguousarray(w[:, k:]), base, new, chance)]
    earlier = []
    if mode in ("kg", "vr") and beliefs.single:
        c = np.cov(w.T)
        if mode == "vr":
            p = np.bincount(w.argmax(1), minlength=len(x)) / len(w)
            if T("pei", 0):
                p = p * improvement(w, w[:, mean.argmax()].copy()) ** T("pei", 0); p /= p.sum()
            ref = p @ c if T("ref", 0) else c[mean.argmax()]
            t = np.sqrt(p)[:, None] * (c - ref)
            m = t.T @ t
            if question == "best" and size == 2:
                var = np.diag(c)[k:, None] + np.diag(c)[:k] - 2 * c[k:, :k] + 2 * noise**2
                val = (np.diag(m)[k:, None] + np.diag(m)[:k] - 2 * m[k:, :k]) / var * _eta((mean[k:, None] - mean[:k]) / np.sqrt(var))
                if T("top", 0):
                    val[:, np.argsort(-mean[:k])[T("top", 0):]] = 0
                j, i = np.unravel_index(val.argmax(), val.shape)
                return [at_hand[i]], x[[k + j]]
            picked = []
            cc = c - c[lead] - c[:, [lead]] + c[lead, lead]
            t = t - t[:, [lead]]
            for _ in range(new):
                var = np.diag(cc) + noise**2 * 1.5
                val = (t**2).sum(0) / var
                if question == "best":
                    val *= _eta((mean - mean[lead]) / np.sqrt(np.diag(c - c[lead] - c[:, [lead]] + c[lead, lead]) + 2 * noise**2))
                val *= (improvement(w, w[:, lead].copy()) + 1e-9) ** T("mixei", 0)
                val[:k] = -1; val[picked] = -1
                j = int(val.argmax()); picked.append(j)
                t = t - np.outer(t[:, j], cc[j]) / var[j]
                cc = cc - np.outer(cc[j], cc[j]) / var[j]
        else:
            tops = np.argsort(-mean[:k])[: T("top", 6)]
            targets = np.argsort(-mean)[:60]
            var = np.diag(c)[k:, None] + np.diag(c)[tops] - 2 * c[k:, tops] + 2 * noise**2
            z = (mean[k:, None] - mean[tops]) / np.sqrt(var)
            shift = (c[k:, targets][:, None] - c[tops][:, targets]) * (np.exp(-z * z / 2) / 2.5066 / np.sqrt(var))[:, :, None]
            P = ndtr(z)[:, :, None]
            val = (P * mean[targets] + shift).max(2) + ((1 - P) * mean[targets] - shift).max(2)
            j, i = np.unravel_index(val.argmax(), val.shape)
            return [at_hand[tops[i]]], x[[k + j]]
    slots = min(size - len(picked), k)
    if slots and (question == "best" or (beliefs.single and question != "ranking")):
        earlier = list(np.argsort(-mean[:k])[:slots])
    elif slots:
        earlier = _teachers(fs, w, picked, k, slots, question, noise, rng, lead)
    return list(at_hand[earlier]), x[picked]


def _teachers(fs, w, picked, k, slots, question, noise, rng, lead):
    looks = [f + noise * rng.standard_normal(f.shape) for f in fs]
    def relation(j):
        return np.concatenate([(f[:, :, :k] > f[:, :, [j]]).all(1) * 1 + (f.shape[1] > 1) * 2 * (f[:, :, :k] < f[:, :, [j]]).all(1) for f in looks])
    code = np.zeros(len(w), int)
    rel = sum(relation(j) * 3**n for n, j in enumerate(picked[:4]))
    earlier = []
    if question == "ranking" and T("withlead", 1):
        earlier = [lead]; code = rel[:, lead]
    weight = np.ones(len(w))
    while len(earlier) < slots:
        code = np.unique(code, return_inverse=True)[1]
        joint = code[:, None] * 81 + rel
        h = np.empty(k)
        for i in range(k):
            p = np.bincount(joint[:, i]) / len(w); p = p[p > 0]
            h[i] = -(p * np.log(p)).sum()
        h += T("good", 0.0) * w[:, :k].mean(0)
        h[earlier] = -np.inf
        earlier.append(int(h.argmax()))
        code = joint[:, earlier[-1]]
    return earlier


def recommend(space, beliefs, made, count, rng):
    if beliefs.single and count == 1:
        seeds = space.snap(made[np.argsort(-beliefs.single.mean(made)[0])[:8]])
        return summit(space, beliefs.single, seeds, rng, 8, 200)
    seeds = space.snap(made[_leaders(beliefs, made, 32, rng)])
    x = candidates.distinct(np.concatenate([seeds, candidates.around(space, seeds, 250, (0.02, 0.2), rng)]))
    for _ in range(3):
        w = worth(beliefs.draw(x, 2048, rng), rng)
        picked = best_option(w, None, count, beliefs.chance_made(x, rng))
        for n in range(len(picked) if count > 1 else 0):
            others = picked[:n] + picked[n + 1 :]
            picked[n] = int(improvement(w, w[:, others].max(1)).argmax())
        best = x[picked]
        x = candidates.distinct(np.concatenate([best, seeds, x[np.argsort(-np.bincount(w.argmax(1)))[:40]], candidates.around(space, best, 200, (0.02, 0.15), rng)]))
    return best
