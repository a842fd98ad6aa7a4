import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paper_campaigns import JOB, define, load, made, opened, planned, write
from pydantic import ValidationError

from dialin.controller.campaigns import records
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.errors import Refused
from dialin.controller.files import handover, report
from dialin.controller.files.config import FilesTable, TemplateTable
from dialin.controller.files.templates import fill
from dialin.controller.inference import jobs

PLATE = JOB | {"campaign": {"plate": 4, "columns": 2}}
RECIPES = [{"power": power, "speed": 800.5, "gas": "N2"} for power in (300, 150, 200)]
CODES = ["A2C", "E3F", "H4J"]

texts = st.sampled_from(["</style><script>", '"><b>', "{{ 7 * 7 }}", ")\nM3 S1000", "=1+1"]) | st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1, max_size=20
)


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, text):
        self.texts.append(text)


def rows(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.fixture
def plate():
    campaign = opened(PLATE)
    planned(campaign, RECIPES, CODES)
    return campaign


def test_a_round_leaves_as_csv_and_comes_back_with_lab_numbers(plate):
    content = handover.round_csv(handover.of_round("Printer", plate, 1))
    assert rows(content) == [
        ["code", "position", "row", "column", "power (W)", "speed (mm/s)", "gas", "density (%)"],
        ["A2C", "1", "1", "1", "300", "800.5", "N2", ""],
        ["E3F", "2", "1", "2", "150", "800.5", "N2", ""],
        ["H4J", "3", "2", "1", "200", "800.5", "N2", ""],
    ]
    for id in plate.parts:
        write(plate, *(records.Moved(part=id, move=move) for move in (Move.SET, Move.START, Move.FINISH)))
    preview = load(plate, content.replace(b"150,800.5,N2,", b"150,800.5,N2,99.1"))
    assert (preview.new, preview.updated) == (0, 1)
    assert [part.measurements for part in plate.parts.values()] == [{}, {"density": 99.1}, {}]


def test_the_sheet_has_each_part_on_the_map_and_in_the_table(plate):
    words = [text for text in Page(handover.round_sheet(handover.of_round("Printer", plate, 1))).texts if text.strip()]
    said = " ".join(text.strip() for text in words)
    assert "speed 800.5 mm/s gas N2" in said
    assert "1 A2C 2 E3F 3 H4J" in said
    assert "1 A2C 300 2 E3F 150 3 H4J 200" in said


def test_a_job_file(plate):
    text = """(round {{ round }})
{% for part in parts %}
G0 X{{ (part.column - 1) * 25 }} S{{ part.recipe.power }} F{{ part.recipe.speed * 60 }} ({{ part.code }})
{% endfor %}
"""
    content = handover.job_file(handover.of_round("Laser", plate, 1), TemplateTable(name="row.gcode", text=text))
    assert content == b"(round 1)\nG0 X0 S300 F48030 (A2C)\nG0 X25 S150 F48030 (E3F)\nG0 X0 S200 F48030 (H4J)\n"


def test_the_adopted_recipe_as_a_row_and_as_a_preset(plate):
    with pytest.raises(Refused, match="No recipe has been adopted"):
        handover.of_adopted("Laser", plate)
    write(plate, records.Adopted(recipe={"power": 200, "speed": 800.0, "gas": "Ar"}, apply=False))
    adopted = handover.of_adopted("Laser", plate)
    assert rows(handover.recipe_file(adopted, FilesTable())) == [
        ["machine", "campaign", "power (W)", "speed (mm/s)", "gas", "line_energy (J/mm)", "lot"],
        ["Laser", "Campaign", "200", "800", "Ar", "0.25", "A"],
    ]
    preset = TemplateTable(name="cut.json", text='{"gas": "{{ recipe.gas }}", "energy": {{ computed.line_energy }}}')
    assert json.loads(handover.recipe_file(adopted, FilesTable(recipe=preset))) == {"gas": "Ar", "energy": 0.25}


@given(
    st.lists(st.tuples(st.integers(95, 125), st.sampled_from([800, 900])), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([0.12, 1]),
)
def test_nothing_leaves_that_is_not_allowed(values, shared, most):
    recipes = [{"power": power, "speed": speed, "gas": "N2"} for power, speed in values]
    campaign = opened()
    planned(campaign, recipes, CODES[: len(recipes)])
    write(campaign, records.Adopted(recipe=recipes[0], apply=False))
    speed = JOB["settings"]["speed"] | {"shared": shared}
    define(
        campaign,
        JOB | {"settings": JOB["settings"] | {"speed": speed}, "constraints": {"c": f"power / speed <= {most}"}},
    )
    fine = [power >= 100 and power % 5 == 0 and power / speed <= most for power, speed in values]
    agreed = not shared or len({speed for _, speed in values}) == 1
    for allowed, leave in (
        (all(fine) and agreed, lambda: handover.of_round("M", campaign, 1)),
        (fine[0], lambda: handover.of_adopted("M", campaign)),
    ):
        if allowed:
            leave()
        else:
            with pytest.raises(Refused, match="no longer allowed"):
                leave()


@given(texts)
def test_text_stays_text_in_a_filled_template(text):
    values = {"name": text}
    assert json.loads(fill("a.json", '"{{ name }}"', values)) == text
    assert ElementTree.fromstring(fill("a.clb", '<a b="{{ name }}"/>', values)).get("b") == text
    (row,) = rows(fill("a.csv", "x,{{ name }},y", values).encode())
    assert len(row) == 3
    assert not re.match(r"[=+@]|-\D", row[1])
    assert re.fullmatch(r"G0 \([ -~]*\)", line := fill("a.gcode", "G0 ({{ name | upper }})", values))
    assert not set(line[4:-1]) & set("();!?~%")


def test_numbers_in_a_template_have_no_exponent():
    assert fill("a.nc", "{{ 0.00001 }} {{ 0.1 + 0.2 }} {{ '%.2f' | format(-3) }}", {}) == "0.00001 0.3 -3.00"


@pytest.mark.parametrize(
    ("text", "problem"),
    [("{{ powr }}", "'powr' is undefined"), ("{{ 1 / 0 }}", "division"), ("{{ '-' * 99999999999 }}", "more than")],
)
def test_a_template_that_cannot_be_filled_says_why(text, problem):
    with pytest.raises(Refused, match=problem):
        fill("a.nc", text, {})


def test_a_template_is_checked_with_its_profile():
    with pytest.raises(ValidationError, match="line 2 of the template"):
        TemplateTable(name="a.nc", text="G0\n{% for part in parts %}")


def pages(text):
    """The round sheet and the report, with `text` wherever a person can put one."""
    setting = {"label": text, "unit": text}
    campaign = opened(
        {
            "settings": {"x": {"low": 0, "high": 1, **setting}, "y": {"choices": [text, 0], **setting}},
            "outcomes": {"z": {"goal": "higher", **setting}},
            "conditions": {"lot": {"start": text}},
            "campaign": {"name": text},
        }
    )
    recipe = {"x": 0.5, "y": text}
    (part,) = made(campaign, [recipe], [text])
    said = records.Answered(id="a", question="q", verdict="kept", parts=[part.id], values={}, failed=[], mishap=[])
    asked = records.Asked(id="q", question="pass", parts=[part.id])
    write(campaign, asked, said, records.Amended(part=part.id, note=text), records.Noted(text=text), actor=text)
    planned(campaign, [recipe], ["A2C"])
    pick = jobs.Pick(recipe, part.id, None, 0.9, {"x": (0.2, 0.7)}, {"z": (1, 0, 2)}, [0])
    grid = [[0.1, 0.9], [0.4, float("nan")]]
    advice = report.Advice(
        jobs.Recommended(criteria=1, objectives=1, picks=[pick], importance={"x": 0.7, "y": 0.3}),
        jobs.Merits({part.id: 1.0}, None),
        jobs.Mapped("x", "y", [0, 1], [text, 0], grid, grid, grid, recipe),
    )
    return Page(handover.round_sheet(handover.of_round(text, campaign, 1))), Page(report.render(text, campaign, advice))


@given(texts.filter(str.strip))
def test_text_stays_text_in_a_sheet_and_a_report(text):
    for page, plain in zip(pages(text), pages("plain"), strict=True):
        assert page.tags == plain.tags
        assert "".join(page.texts).count(text) >= "".join(plain.texts).count("plain") > 5
