"""What a campaign tunes and how it asks. A profile gives it, and the journal keeps each version of it."""

import json
import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictInt, StringConstraints, model_validator

from dialin.models import Categorical, Formula, Integer, Levels, Outcome, Real, Recipe, Setting, Space
from dialin.models.job import Job as ModelJob

MAX_PARTS = 12  # in one question
MAX_PLATE = 48
MAX_CONSTRAINTS = 32
MAX_CONDITIONS = 8
MAX_EARLIER = 8  # campaigns to learn from
MAX_OUTCOMES = 15  # the model takes one more, for numbers that the operator types
MAX_VALUES = 1000  # levels or choices of one setting

QuestionKind = Literal["best", "choice", "ranking", "pass", "measure"]
Asking = Literal[QuestionKind, "auto"]
Number = StrictInt | FiniteFloat
Text = Annotated[str, StringConstraints(max_length=200)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=80)]
Expression = Annotated[str, StringConstraints(min_length=1, max_length=500)]


_NUMERIC_KEYS = {"low", "high", "step", "levels", "per_day", "size", "new", "plate", "columns", "max_move", "criteria"}
_KEYWORD_KEYS = {"type", "goal", "question", "simulator"}


def _unquoted(value: object) -> object:
    if isinstance(value, list):
        return [item if isinstance(item, list) else _unquoted(item) for item in value]
    plain = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?", value)
    return json.loads(plain[0]) if plain else value


def fewest_parts(kind: str) -> int:
    return 1 if kind in ("pass", "measure") else 2


class Table(BaseModel):
    """A table of a profile. Strict, so that `true` or "1,234" never passes for a number."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, table: object) -> object:
        """Forgives capitals in a keyword, and quotes around a plain number."""
        if not isinstance(table, dict):
            return table
        numeric = _NUMERIC_KEYS | (
            {"start", "was"} if any(table.get(k) is not None for k in ("low", "levels")) else set()
        )
        return {
            key: _unquoted(value)
            if key in numeric
            else value.lower()
            if key in _KEYWORD_KEYS and isinstance(value, str)
            else value
            for key, value in table.items()
        }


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
        for key, value in (("start", self.start), ("was", self.was)):
            if value is not None and not isinstance(setting, Categorical):  # a choice may have been retired
                setting.read(value, key)
        return self


class OutcomeTable(Table):
    """A number for each part: computed by `formula`, or else reported by the machine or typed in."""

    goal: Literal["higher", "lower"] | None = None
    low: Number | None = None
    high: Number | None = None
    formula: Expression | None = None
    unit: Text = ""
    label: Text = ""

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome(goal=self.goal, low=self.low, high=self.high, formula=self.formula)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.outcome
        return self


class ConditionTable(Table):
    """Something that nobody chooses: a number if it has `low` and `high`, or else any text, such as a lot."""

    start: Number | Name
    low: Number | None = None
    high: Number | None = None
    per_day: float = Field(default=0, ge=-1e6, le=1e6)  # it grows by itself, as an age does
    unit: Text = ""
    label: Text = ""

    @cached_property
    def span(self) -> Real | None:
        return None if self.low is None or self.high is None else Real(self.low, self.high, unit=self.unit)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.span:
            self.span.check(self.start, "start")
        elif self.low is not None or self.high is not None or self.per_day or not isinstance(self.start, str):
            raise ValueError("a number needs both low and high; write text, such as a lot, in quotes")
        return self


class CampaignTable(Table):
    name: Name = "Campaign"
    question: Asking = "auto"
    size: int = Field(default=4, ge=1, le=MAX_PARTS)
    new: int | None = Field(default=None, ge=1)
    plate: int | None = Field(default=None, ge=2, le=MAX_PLATE)  # parts made in one go, and judged in sets of `size`
    columns: int | None = Field(default=None, ge=1, le=MAX_PLATE)  # of the plate
    parts_keep: bool = True
    from_memory: bool = False  # where parts do not keep: compare with the last one, in place of making one again
    max_move: float | None = Field(default=None, gt=0, le=1)
    criteria: int | None = Field(default=None, ge=1, le=4)
    learn_from: list[Name] = Field(default=[], max_length=MAX_EARLIER)  # names of this machine's other campaigns

    @property
    def asking(self) -> Asking:
        """Asking again pays only where parts keep."""
        return "choice" if self.question == "auto" and not self.parts_keep else self.question

    def map_columns(self, count: int, row: int) -> int:
        """Of a round of `count` parts, on a machine that makes `row` in one go."""
        widths = range(math.ceil(math.sqrt(count)), math.ceil(math.sqrt(2 * count)) + 1)
        usual = min(widths, key=lambda width: -count % width) if self.plate else row if row > 1 else count
        return self.columns or min(usual, count)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size < fewest_parts(self.question):
            raise ValueError(f"{self.question!r} questions compare parts, so size must be 2 or more")
        if self.new is not None and self.new > self.size:
            raise ValueError(f"new ({self.new}) must be at most size ({self.size})")
        if self.from_memory and self.parts_keep:
            raise ValueError("from_memory is for parts that do not keep; also set parts_keep = false")
        if self.name in self.learn_from:
            raise ValueError("learn_from names this campaign itself")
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
        shared = [name for name, table in self.settings.items() if table.shared]
        return Space({name: self._setting(name) for name in self.settings}, constraints=self.constraints, shared=shared)

    def _setting(self, name: str) -> Setting:
        return self.settings[name].setting

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        formulas = {}
        for name, table in self.outcomes.items():
            try:
                if table.formula:
                    formulas[name] = Formula(table.formula, self.space.settings)
            except ValueError as error:
                raise ValueError(f"outcomes.{name}.formula: {error}") from error
        return formulas

    @property
    def start(self) -> Recipe | None:
        """Today's production recipe, if it is known. Bounds that were narrowed later may leave it outside."""
        return {name: table.start for name, table in self.settings.items() if table.start is not None} or None

    @property
    def units(self) -> dict[str, str]:
        groups = self.settings, self.outcomes, self.conditions
        return {name: table.unit for tables in groups for name, table in tables.items()}

    def check_start(self) -> None:
        if start := self.start:
            for name, table in self.settings.items():
                table.setting.check(start[name], f"settings.{name}.start")
            try:
                self.space.check(start)
            except ValueError as error:
                raise ValueError(f"the starting recipe is not allowed: {error}") from error

    def allows(self, recipe: Recipe) -> bool:
        return self.space.allows(recipe)

    def computed(self, recipe: Recipe) -> dict[str, float]:
        return self.computed_for([recipe])[0]

    def computed_for(self, recipes: Sequence[Recipe]) -> list[dict[str, float]]:
        """The outcomes that follow from the settings, less any that have no value at that recipe."""
        columns = self.space.columns(self.space.encode(recipes)) if self.formulas else {}
        numbers = {name: formula.values(columns).tolist() for name, formula in self.formulas.items()}
        return [
            {name: float(f"{column[row]:.12g}") for name, column in numbers.items() if math.isfinite(column[row])}
            for row in range(len(recipes))
        ]

    def completed(self, recipe: Recipe) -> Recipe:
        """A recipe from before some settings were added, with the values that they had then."""
        before = {name: table.start if table.was is None else table.was for name, table in self.settings.items()}
        return {name: value for name in before if (value := recipe.get(name, before[name])) is not None}

    def conditions_of(self, recorded: Recipe) -> Recipe:
        """A condition that was not recorded is taken to have had its starting value."""
        return {name: recorded.get(name, table.start) for name, table in self.conditions.items()}

    def label(self, name: str) -> str:
        table = self.settings.get(name) or self.outcomes.get(name) or self.conditions.get(name)
        return (table and table.label) or name.replace("_", " ")

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [*self.settings, *self.outcomes, *self.conditions]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} is more than one of a setting, an outcome and a condition; rename one")
        space, _ = self.space, self.formulas
        if self.start and (missing := [name for name, table in self.settings.items() if table.start is None]):
            raise ValueError(f"settings.{missing[0]} has no start; give every setting a start, or none")
        if space.count < self.campaign.size:
            raise ValueError(f"campaign.size is {self.campaign.size}, but there are only {space.count} recipes")
        if len(space.shared) == len(space):
            raise ValueError("every setting is shared, so the parts of a round could not differ")
        if self.campaign.max_move and not self.start:
            raise ValueError("campaign.max_move needs a recipe to move from; give each setting a start")
        # The engine's own checks, such as that some recipe is within the limits on computed outcomes.
        ModelJob(space, {name: table.outcome for name, table in self.outcomes.items()}, {}, {}, None, None)
        return self

    def tables(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in Job.model_fields}


class Definition(Job):
    seed: int
    retired: dict[str, list[Name | Number]] = {}  # choices that old parts had, and that are no longer allowed

    @classmethod
    def of(cls, job: Job, seed: int) -> "Definition":
        return cls(**job.tables(), seed=seed)

    def _setting(self, name: str) -> Setting:
        table = self.settings[name]
        if table.choices and name in self.retired:
            return Categorical(table.choices, table.unit, retired=self.retired[name])
        return table.setting
