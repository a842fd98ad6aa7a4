"""What an import is asked, and what it replies. The command and the page use the same."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from dialin.controller.files.limits import MAX_COLUMNS

Words = Annotated[str, StringConstraints(max_length=500)]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]
TargetKind = Literal["setting", "outcome", "condition", "other"]


class ImportOptions(BaseModel):
    """Each is needed only where the file does not speak for itself."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sheet: Words | None = None
    columns: dict[Words, Words] = Field(
        default={}, description="Target to column; an empty name leaves the target out."
    )
    values: dict[Words, Words] = Field(default={}, description="Target to the value that it had in every row.")
    units: dict[Words, Words] = Field(default={}, description="Target to the unit that the file has it in.")
    outcomes: list[Words] = Field(
        default=[], max_length=MAX_COLUMNS, description="More columns to keep as measured numbers."
    )
    where: dict[Words, list[Words]] = Field(default={}, description="Column to the values of the rows that are wanted.")
    rows: Words | None = Field(default=None, description="Row numbers as a spreadsheet shows them, such as 2-40,55.")
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    at_hand: bool = Field(default=False, description="The parts still exist, and can be judged.")


class ColumnView(BaseModel):
    name: str
    examples: list[str]
    values: list[str] = Field(description="Every value in it, if they are few.")


class TargetView(BaseModel):
    """Something that a column can be matched to."""

    name: str
    label: str
    kind: TargetKind
    unit: str
    required: bool
    column: str | None
    value: str | None


class SampleRow(BaseModel):
    row: int
    values: dict[str, str]


class RowError(BaseModel):
    row: int | None = None
    message: str
    option: str | None = Field(default=None, description="The option that would settle it, if one would.")
    target: str | None = None

    def __str__(self) -> str:
        return self.message if self.row is None else f"Row {self.row}: {self.message}"


class ImportPreview(BaseModel):
    own_export: bool = False
    sheets: list[str] = []
    sheet: str | None = None
    columns: list[ColumnView] = []
    targets: list[TargetView] = []
    sample: list[SampleRow] = Field(default=[], description="The first rows, as they were understood.")
    rows: int = Field(default=0, description="Runs among the chosen rows.")
    new: int = 0
    known: int = Field(default=0, description="Runs that the campaign has already.")
    updated: int = Field(default=0, description="Known runs that gain a number, a verdict or a note.")
    answers: int = Field(default=0, description="New answers, from an export.")
    notices: list[str] = []
    errors: list[RowError] = Field(default=[], description="The first few.")
    error_count: int = 0
    imported: bool = False


class FilesOnOffer(BaseModel):
    round: bool = Field(description="Whether there are parts to make, and so a sheet and its CSV.")
    job: str | None = Field(description="The name of the round's job file, if the profile has a template.")
    recipe: str | None = Field(description="The name of the adopted recipe's file, once one is adopted.")
