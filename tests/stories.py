"""A campaign worked by its own rules, with no I/O and no engine."""

from dialin.controller.campaigns import answers, records, revisions, rounds
from dialin.controller.campaigns.definition import Definition, Job
from dialin.controller.campaigns.evidence import gather
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.campaigns.logbook import Logbook


def job(question="choice", tables=(), **x):
    settings = {"x": {"low": 0, "high": 9, "unit": "mm"} | x}
    return Job(**{"settings": settings, "campaign": {"question": question, "size": 3}} | dict(tables))


class Story:
    """By default, its first round has three parts, with x = 1, 2 and 3, and tests name each part by its x."""

    def __init__(self, question="choice", of=None, recipes=({"x": 1}, {"x": 2}, {"x": 3})):
        self.book, self.entries, self.time = Logbook(), [], "2027-01-01T12:00:00+00:00"
        self.add(records.Defined(definition=Definition.of(of or job(question), seed=0)))
        if recipes:
            self.add(rounds.plan(self.campaign, question, [], list(recipes)))

    @property
    def campaign(self):
        return self.book.campaigns["c"]

    @property
    def ids(self):
        return {part.planned["x"]: part.id for part in self.campaign.parts.values()}

    def add(self, *new):
        for record in new:
            self.entries.append(records.Entry(self.time, "m", "c", "test", 1, record))
            self.book.apply(self.entries[-1])

    def move(self, x, *moves, **last):
        for move in moves:
            self.add(records.Moved(part=self.ids[x], move=move, **(last if move is moves[-1] else {})))

    def make_all(self):
        for part in self.campaign.round.unsettled:
            self.add(*(records.Moved(part=part.id, move=move) for move in (Move.SET, Move.START, Move.FINISH)))
        self.add(*rounds.close(self.campaign))
        return self

    def say(self, verdict, parts=(), failed=(), mishap=(), values=None, showing=None):
        """Answers the newest question."""
        ids = self.ids
        said = records.Answered(
            id=records.new_id(),
            question=next(reversed(self.campaign.questions)),
            verdict=verdict,
            values={ids[x]: value for x, value in (values or {}).items()},
            **{
                key: [ids.get(x, str(x)) for x in xs]
                for key, xs in {"parts": parts, "failed": failed, "mishap": mishap}.items()
            },
        )
        self.add(*answers.answer(self.campaign, said, showing))
        return said.id

    def revise(self, edited):
        self.add(records.Defined(definition=revisions.revised(self.book, self.campaign, edited)))

    def told(self):
        """What the optimiser learns from, with each index turned into its part's x."""
        told = []
        for tell in gather(self.campaign).tells:
            xs = [option["x"] for option in tell["options"]]
            said = {"of": set(xs)} | {key: value for key, value in tell.items() if key not in ("options", "parts")}
            for key in said.keys() & {"chosen", "passed", "failed", "order"}:
                said[key] = (list if key == "order" else set)(xs[index] for index in said[key])
            if isinstance(said.get("values"), list):
                said["values"] = dict(zip(xs, said["values"], strict=True))
            told += [] if "skipped" in said else [said]
        return told
