"""Self-contained HTML pages: no script, and nothing fetched."""

from datetime import datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def _exact(value: object) -> object:
    return f"{value:.12g}" if isinstance(value, float) else value


def _rough(value: float, digits: int = 4) -> str:
    return f"{value:.{digits}g}" if abs(value) < 10**digits else f"{value:.0f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("pages")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_exact,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"rough": _rough, "percent": "{:.0%}".format}
    return environment


def render(page: str, /, **values: object) -> bytes:
    now = f"{datetime.now():%Y-%m-%d %H:%M}"
    return _environment().get_template(page).render(values, policy=CONTENT_POLICY, now=now).encode()
