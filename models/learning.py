"""What a question would teach about where the best recipe is.

The stakes are, in each posterior draw, how much better or worse than usual each contender for best turns out. A
question's lesson is the share of their variance that its answer would explain.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dialin.models.acquisition import tastes
from dialin.models.answers import Kind
from dialin.models.beliefs import Beliefs
from dialin.models.compiled import compiled
from dialin.models.evidence import Ints
from dialin.models.settings import Floats
from dialin.models.verdicts import replies

MOST_FORESEEN = 6  # parts in a question whose every answer is weighed
_STAKES = 12
_TASTES = 8
_CONTENDERS = 48


def _contest(worths: Floats, most: int) -> Floats:
    """(draws, contenders), centred, and weighted by each one's chance of being best."""
    wins = np.bincount(worths.argmax(axis=1), minlength=worths.shape[1])
    contenders = np.argsort(-wins)[:most]
    chance = wins[contenders] / wins[contenders].sum()
    leads = worths[:, contenders]
    leads = leads - (leads @ chance)[:, None]
    stakes: Floats = (leads - leads.mean(axis=0)) * np.sqrt(chance)
    return stakes


def _leading(stakes: Floats, most: int) -> Floats:
    return np.asarray(stakes @ np.linalg.eigh(stakes.T @ stakes)[1][:, -most:])


def stakes_of(utilities: Sequence[Floats], rng: np.random.Generator) -> list[Floats]:
    """For each (draws, criteria, n) array, (draws, stakes). Together they have a variance of 1."""
    each = []
    for f in utilities:
        if f.shape[1] == 1:
            each.append(_leading(_contest(f[:, 0], _CONTENDERS), _STAKES))
            continue
        short = (f - f.max(axis=2, keepdims=True)).astype(np.float32)
        weights = tastes(f.shape[1], _TASTES, rng).astype(np.float32)
        contests = [_contest((taste * short).min(axis=1), _CONTENDERS // 4) for taste in weights]
        each.append(_leading(np.concatenate(contests, axis=1), 2 * _STAKES))
    total = sum(map(len, each))
    return [stakes * np.sqrt(len(stakes) / total / ((stakes**2).sum() + 1e-300)) for stakes in each]


@compiled
def explained(answers: Ints, stakes: Floats) -> Floats:
    """For each row of (options, draws) answers, the stakes' sum of squares between answers, less its bias."""
    out, kinds = np.zeros(len(answers)), answers.max() + 1
    own = np.zeros(len(stakes))
    for s in range(len(stakes)):
        for k in range(stakes.shape[1]):
            own[s] += stakes[s, k] ** 2
    for o in range(len(answers)):
        sums, squares, counts = np.zeros((kinds, stakes.shape[1])), np.zeros(kinds), np.zeros(kinds)
        for s in range(len(stakes)):
            answer = answers[o, s]
            counts[answer] += 1
            squares[answer] += own[s]
            for k in range(stakes.shape[1]):
                sums[answer, k] += stakes[s, k]
        for answer in range(kinds):
            if counts[answer] > 1:
                out[o] -= squares[answer] / (counts[answer] - 1)
                for k in range(stakes.shape[1]):
                    out[o] += sums[answer, k] ** 2 / (counts[answer] - 1)
    return out


class Forecast:
    """Simulated answers to questions about some points, from joint draws of their utilities."""

    def __init__(self, beliefs: Beliefs, utilities: Sequence[Floats], rng: np.random.Generator) -> None:
        self._beliefs, self._stakes = beliefs, stakes_of(utilities, rng)
        self._seen = [f[:, : f.shape[1] - beliefs.unseen or None] for f in utilities]
        self._noise = [rng.standard_normal(f.shape, dtype=np.float32) for f in self._seen]
        self._looks: dict[int, list[Floats]] = {}

    def _looks_among(self, size: int) -> list[Floats]:
        if size not in self._looks:
            spreads = [p.look_noise * max(size / 2, 1) ** p.crowding for _, p in self._beliefs.hedge]
            self._looks[size] = [f + s * noise for f, s, noise in zip(self._seen, spreads, self._noise, strict=True)]
        return self._looks[size]

    def _lessons(self, kind: Kind, size: int, shown: Ints, options: Ints) -> Floats:
        """For each option, the lesson of showing it with `shown`, in a question that will have `size` parts."""
        lessons = np.zeros(len(options))
        for (_, posterior), looks, stakes in zip(
            self._beliefs.hedge, self._looks_among(size), self._stakes, strict=True
        ):
            lessons += explained(replies(int(kind), looks, shown, options, posterior.threshold), stakes)
        return lessons

    def _gains(self, size: int, shown: Ints, options: Ints) -> Floats:
        """What each option adds to the worth of the recipe recommended once the best part has been picked.

        This is the knowledge gradient (Frazier, Powell and Dayanik 2009), which few enough answers make affordable.
        """
        looks, f = self._looks_among(size)[0][:, 0], self._seen[0][:, 0].astype(np.float32)
        leader = looks[:, shown].argmax(axis=1)
        wins = (looks[:, options] > looks[:, shown].max(axis=1, keepdims=True)).astype(np.float32)
        won, gains = np.zeros((len(options), f.shape[1]), np.float32), np.zeros(len(options))
        for place in range(len(shown)):
            before, taken = f[leader == place].sum(axis=0), wins[leader == place].T @ f[leader == place]
            gains += (before - taken).max(axis=1) - before.max()
            won += taken
        return np.asarray((gains + won.max(axis=1)) / len(f))

    def question(
        self, kind: Kind, fixed: Sequence[int], slots: Sequence[Ints], weight: Floats
    ) -> tuple[list[int], float]:
        """The fixed points and one option for each slot, and their lesson. `weight` scales each point's merit.

        Slots are filled greedily, and then each is reconsidered in the light of the others.
        """
        size, shown = len(fixed) + len(slots), list(fixed)
        merits = self._gains if kind == Kind.BEST and self._beliefs.single else partial(self._lessons, kind)
        order = [*range(len(slots)), *(range(len(slots) - (len(slots) > 2)) if len(slots) > 1 else ())]
        for slot in order:
            place = len(fixed) + slot
            others = np.array(shown[:place] + shown[place + 1 :], np.int64)
            options, best = slots[slot][~np.isin(slots[slot], others)], 0
            if len(others) or kind == Kind.PASS:
                best = int((np.maximum(merits(size, others, options), 1e-9) * weight[options]).argmax())
            shown[place : place + 1] = [int(options[best])]
        points = np.array(shown, np.int64)
        return shown, float(self._lessons(kind, size, points[:-1], points[-1:])[0]) if shown else 0.0

    def measurements(
        self, pending: Sequence[int], options: Ints, count: int, weight: Floats, relative: bool
    ) -> list[int]:
        """The options whose utilities, seen with noise, would teach most; if `relative`, only beside point 0."""
        stakes, f = self._stakes[0], self._seen[0][:, 0]
        f = f - f[:, :1] * relative
        f = (f - f.mean(axis=0)) / np.sqrt(len(f))
        covariance, reach = f.T @ f, stakes.T @ f
        noise = self._beliefs.main.look_noise**2
        picked: list[int] = []
        for n in range(len(pending) + min(count, len(options))):
            variance = covariance.diagonal() + noise
            if n >= len(pending):
                lessons = ((reach**2).sum(axis=0) / variance + 1e-12) * weight
                lessons[picked] = -1
                picked.append(int(options[lessons[options].argmax()]))
            j = pending[n] if n < len(pending) else picked[-1]
            gain = covariance[j] / variance[j]
            reach, covariance = reach - np.outer(reach[:, j], gain), covariance - np.outer(covariance[j], gain)
        return picked
