"""What a campaign tunes and how it asks. A profile gives it, and the journal keeps each version of it."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictInt, StringConstraints, model_validator

from dialin.models import Categorical, Integer, Levels, Real, Recipe, Setting, Space

MAX_PARTS = 12  # in one question
MAX_PLATE = 48
MAX_CONSTRAINTS = 32
MAX_CONDITIONS = 8
MAX_EARLIER = 8  # campaigns to learn from
MAX_OUTCOMES = 15  # the model takes one more, for numbers that the operator types
MAX_VALUES = 1000  # levels or choices of one setting

QuestionKind = Literal["best", "choice", "ranking", "pass", "measure"]
Number = StrictInt | FiniteFloat
Text = Annotated[str, StringConstraints(max_length=200)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=80)]
Expression = Annotated[str, StringConstraints(min_length=1, max_length=500)]


def fewest_parts(kind: str) -> int:
    return 1 if kind in ("pass", "measure") else 2


class Table(BaseModel):
    """A table of a profile. Strict, so that `true` or "1.234" never passes for a number."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class SettingTable(Table):
    type: Literal["real", "integer"] = "real"
    low: Number | None = None
    high: Number | None = None
    step: Number | None = None
    log: bool = False
    levels: list[Number] | None = Field(default=None, max_length=MAX_VALUES)
    choices: list[Name | Number] | None = Field(default=None, max_length=MAX_VALUES)
    unit: Text = ""
    label: Text = ""
    start: Number | Name | None = None
    shared: bool = False  # one value for a whole round or plate
    was: Number | Name | None = None  # in the parts from before this setting was added; by default, `start`

    @property
    def spacing(self) -> float | None:
        return 1 if self.step is None and self.type == "integer" else self.step

    @cached_property
    def setting(self) -> Setting:
        ranged = any(key is not None for key in (self.low, self.high, self.step))
        if ranged + (self.levels is not None) + (self.choices is not None) > 1:
            raise ValueError("give only one of: low and high; levels; choices")
        if self.choices is not None:
            return Categorical(self.choices, self.unit)
        if self.levels is not None:
            return Levels(self.levels, self.log, self.unit)
        if self.low is None or self.high is None:
            raise ValueError("give low and high, or levels, or choices")
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high}); swap them")
        if self.type == "integer":
            return Integer(self.low, self.high, self.spacing, self.log, self.unit)  # type: ignore[arg-type]
        return Real(self.low, self.high, self.step, self.log, self.unit)

    @model_validator(mode="after")
    def _check(self) -> Self:
        setting = self.setting
        if self.start is not None:
            setting.check(self.start, "start")
        return self


class OutcomeTable(Table):
    """A number for each part: computed by `formula`, or else reported by the machine or typed in, perhaps weeks later."""

    goal: Literal["higher", "lower"] | None = None
    low: Number | None = None
    high: Number | None = None
    formula: Expression | None = None
    unit: Text = ""
    label: Text = ""


class ConditionTable(Table):
    """Something that nobody chooses: a number if it has `low` and `high`, or else any text, such as a lot."""

    start: Number | Name
    low: Number | None = None
    high: Number | None = None
    per_day: Number = 0  # it grows by itself, as an age does
    unit: Text = ""
    label: Text = ""


class CampaignTable(Table):
    name: Name = "Campaign"
    question: QuestionKind | Literal["auto"] = "auto"
    size: int = Field(default=4, ge=1, le=MAX_PARTS)
    new: int | None = Field(default=None, ge=1)
    plate: int | None = Field(default=None, ge=2, le=MAX_PLATE)  # parts made in one go, and judged in sets of `size`
    parts_keep: bool = True
    from_memory: bool = False  # where parts do not keep: compare with the last one, in place of making one again
    max_move: float | None = Field(default=None, gt=0, le=1)
    criteria: int | None = Field(default=None, ge=1, le=4)
    learn_from: list[Name] = Field(default=[], max_length=MAX_EARLIER)  # names of this machine's other campaigns

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size < fewest_parts(self.question):
            raise ValueError(f"a {self.question} question compares parts, so size must be 2 or more")
        if self.new is not None and self.new > self.size:
            raise ValueError(f"new ({self.new}) must be at most size ({self.size})")
        return self


class Job(Table):
    """The tables of a profile that say nothing of wires."""

    settings: dict[Name, SettingTable]
    outcomes: dict[Name, OutcomeTable] = Field(default={}, max_length=MAX_OUTCOMES)
    constraints: dict[Name, Expression] = Field(default={}, max_length=MAX_CONSTRAINTS)
    conditions: dict[Name, ConditionTable] = Field(default={}, max_length=MAX_CONDITIONS)
    campaign: CampaignTable = CampaignTable()

    @cached_property
    def space(self) -> Space:
        return Space({name: table.setting for name, table in self.settings.items()})

    @property
    def start(self) -> Recipe | None:
        """Today's production recipe, if it is known."""
        return {name: table.start for name, table in self.settings.items() if table.start is not None} or None

    @model_validator(mode="after")
    def _check(self) -> Self:
        space = self.space
        if self.start is not None:
            if missing := [name for name in self.settings if name not in self.start]:
                raise ValueError(f"settings.{missing[0]} has no start; give every setting a start, or none")
            space.check(self.start)
        if space.count < self.campaign.size:
            raise ValueError(f"campaign.size is {self.campaign.size}, but there are only {space.count} recipes")
        return self


class Definition(Job):
    seed: int

    @classmethod
    def of(cls, job: Job, seed: int) -> "Definition":
        return cls(**{key: getattr(job, key) for key in Job.model_fields}, seed=seed)
