"""Fills a profile's Jinja template, so that a name or a choice stays text in the kind of file that it makes."""

import html
import json
import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from pathlib import PurePath

from jinja2 import StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from dialin.controller.errors import Refused
from dialin.controller.files.limits import MAX_FILLED_CHARACTERS
from dialin.controller.files.spreadsheet import guarded

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)


def _csv_cell(text: str) -> str:
    text = guarded(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _xml_text(text: str) -> str:
    """XML has no way to write most control characters."""
    return re.sub(r"[\0-\x1f]", lambda c: f"&#{ord(c[0])};" if c[0] in "\t\r\n" else " ", html.escape(text))


def _plain_words(text: str) -> str:
    """Nothing that ends a line or a comment. GRBL also acts on ! ? ~ and every byte past ASCII, even in a comment."""
    return re.sub(r"[^A-Za-z0-9 _.,:+/-]", "_", text)


_ESCAPES: dict[str, Callable[[str], str]] = {
    ".csv": _csv_cell,
    ".json": lambda text: json.dumps(text)[1:-1],
    **dict.fromkeys([".xml", ".clb", ".svg", ".html"], _xml_text),
}


def _written(escape: Callable[[str], str], value: object) -> object:
    if isinstance(value, int):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"a number came out as {value}")
        return f"{Decimal(f'{value:z.12g}'):f}"  # no exponent, which G-code reads as another word
    vouched_for = hasattr(value, "__html__")  # by Jinja's `safe` filter
    return value if vouched_for or _PLAIN_NUMBER.fullmatch(str(value)) else escape(str(value))


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def call_binop(self, context: object, operator: str, left: object, right: object) -> object:
        """A slip such as `"-" * 10**12` must not take the memory."""
        if operator == "**":
            return math.pow(left, right)  # type: ignore[arg-type]
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                _check_size(len(repeated) * times)
        return left * right  # type: ignore[operator]


def _check_size(characters: int) -> None:
    if characters > MAX_FILLED_CHARACTERS:
        raise ValueError(f"it comes to more than {MAX_FILLED_CHARACTERS:,} characters")


def _environment(escape: Callable[[str], str]) -> _Sandbox:
    return _Sandbox(
        undefined=StrictUndefined,
        finalize=partial(_written, escape),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # folding constants takes seconds on a long chain of filters
    )


def check_syntax(text: str) -> None:
    try:
        _environment(str).from_string(text)
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno} of the template: {error.message}") from error
    except (RecursionError, SyntaxError) as error:  # Python's own limits, on the code that Jinja writes
        raise ValueError("the template is nested too deeply") from error


def fill(name: str, text: str, values: Mapping[str, object]) -> str:
    escape = _ESCAPES.get(PurePath(name).suffix.lower(), _plain_words)
    pieces, size = [], 0
    try:
        for piece in _environment(escape).from_string(text).generate(values):
            size += len(piece)
            _check_size(size)
            pieces.append(piece)
    except Exception as error:  # a template is a small program, and can fail as any can
        raise Refused(f"The profile's template for {name} cannot be filled: {error}") from error
    return "".join(pieces)
