"""The `[files]` table of a profile."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from dialin.controller.files.limits import MAX_TEMPLATE_CHARACTERS


class TemplateTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9 _.-]{0,79}$")  # of the file; its ending says how text is escaped
    text: str = Field(max_length=MAX_TEMPLATE_CHARACTERS)

    @field_validator("text")
    @classmethod
    def _compiles(cls, text: str) -> str:
        from dialin.controller.files.templates import check_syntax

        check_syntax(text)
        return text


class FilesTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    round: TemplateTable | None = None
    recipe: TemplateTable | None = None
