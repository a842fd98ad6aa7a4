import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paper_campaigns import JOB, load, made, opened, workbook, write

from dialin.controller.campaigns import amendments, imports, records
from dialin.controller.campaigns.evidence import gather
from dialin.controller.files import exports
from dialin.controller.files.spreadsheet import guarded, to_csv, unguarded

AWKWARD = [
    "=1+1",
    "-2",
    "+x",
    "@a",
    "007",
    "1e5",
    "1,5",
    "TRUE",
    "Mar 3",
    "'",
    "a;=1",
    'a\n"=1',
    "time",
    "a [b]",
    "n/a",
]
texts = (
    st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=12) | st.text("=+-@'\",;\t\r\n a1", min_size=1, max_size=8)
)
numbers = st.floats(-1e15, 1e15)


@st.composite
def histories(draw):
    """A job, and a campaign in which everything that can be said of parts has been, at random."""
    speed, gas, density, lot = draw(st.lists(texts, min_size=4, max_size=4, unique=True))
    choices = draw(st.lists(texts | st.integers(-2, 7), min_size=2, max_size=4, unique=True))
    job = {
        "settings": {speed: {"low": 0, "high": 1, "unit": draw(texts)}, gas: {"choices": choices}},
        "outcomes": {density: {"goal": "higher"}},
        "conditions": {lot: {"start": "A"}},
    }
    campaign = opened(job)
    recipes = st.fixed_dictionaries({speed: st.floats(0, 1), gas: st.sampled_from(choices)})
    codes = draw(st.lists(texts, min_size=3, max_size=5, unique=True))
    parts = made(campaign, [draw(recipes) for _ in codes], codes)
    for part in parts:
        amended = st.builds(
            records.Amended,
            part=st.just(part.id),
            actual=st.just({}) | recipes,
            conditions=st.dictionaries(st.just(lot), texts.filter(str.strip)),
            numbers=st.dictionaries(st.just(density), numbers),
            passed=st.none() | st.booleans(),
            void=st.sampled_from([None, None, True]),
            note=st.just("") | texts,
        )
        write(campaign, *amendments.amend(campaign, draw(amended)), actor=draw(texts))
    write(campaign, *amendments.note(campaign, draw(texts)), actor=draw(texts))
    for _ in range(draw(st.integers(0, 4))):
        shown = [part.id for part in draw(st.permutations(parts))]
        lost, ids = shown[: draw(st.integers(0, 1))], shown[1:]
        judged = shown[len(lost) :]
        kind, verdict, named = draw(
            st.sampled_from(
                [
                    ("best", "kept", ids[:1]),
                    ("choice", "kept", ids),
                    ("pass", "kept", ids[:1]),
                    ("ranking", "order", judged[::-1]),
                    ("measure", "values", []),
                    ("choice", "tied", ids[:2]),
                    ("best", "trade_off", []),
                    ("pass", "all_bad", []),
                    ("choice", "skip", []),
                ]
            )
        )
        outcome = draw(st.sampled_from([None, density])) if kind == "measure" else None
        asked = records.Asked(id=records.new_id(), question=kind, parts=shown, outcome=outcome)
        said = records.Answered(
            id=records.new_id(),
            question=asked.id,
            verdict=verdict,
            parts=named,
            values={id: draw(numbers) for id in judged if kind == "measure"},
            **draw(st.sampled_from([{"failed": lost, "mishap": []}, {"failed": [], "mishap": lost}])),
            from_memory=draw(st.booleans()),
        )
        write(campaign, asked, said, actor=draw(texts))
        if draw(st.booleans()):
            write(campaign, records.Undone(answer=said.id, ask_again=False))
    return job, campaign


def state(campaign):
    """Read off the campaign itself, not through the exporter."""
    fields = (
        "key",
        "code",
        "planned",
        "recipe",
        "status",
        "measurements",
        "conditions",
        "time",
        "passed",
        "void",
        "notes",
    )
    parts = [[getattr(part, field) for field in fields] for part in campaign.parts.values()]
    answers = []
    for answer in campaign.answers.values():
        codes = {part.id: part.code for part in answer.question.parts}
        said = answer.record
        answers.append(
            [
                *(answer.time, answer.actor, answer.undone, answer.from_memory),
                *(answer.question.kind, answer.question.outcome, said.verdict),
                *([codes[id] for id in ids] for ids in (codes, said.parts, said.failed, said.mishap)),
                {codes[id]: value for id, value in said.values.items()},
            ]
        )
    return parts, answers, campaign.notes


@pytest.mark.parametrize("write_out", [exports.as_csv, exports.as_json])
@given(histories())
def test_export_then_import_is_the_identity(write_out, history):
    job, campaign = history
    content, copy = write_out(campaign), opened(job)
    assert load(copy, content).errors == []
    assert state(copy) == state(campaign)
    assert exports.as_csv(copy) == exports.as_csv(campaign)
    for either in (campaign, copy):
        entries = either.entries
        assert (load(either, content).errors, either.entries) == ([], entries)


@given(st.lists(texts, min_size=1, max_size=4))
def test_text_stays_text_in_a_spreadsheet(row):
    assert [unguarded(guarded(text)) for text in row] == row
    content = to_csv([["title", *row]]).decode("utf-8-sig")
    for separator in ",;\t":
        for cells in csv.reader(io.StringIO(content, newline=""), delimiter=separator):
            assert not any(re.match(r" *[-=+@]", cell) for cell in cells)
    (cells,) = csv.reader(io.StringIO(content, newline=""))
    assert all(cell[0] == "'" or (cell[0].isalnum() and not cell[0].isdecimal() and cell != "TRUE") for cell in cells)


@pytest.fixture
def judged():
    campaign = opened()
    recipes = [{"power": 200, "speed": 1200.125, "gas": "N2"}, {"power": 250, "speed": 800.5, "gas": "Ar"}]
    ids = [part.id for part in made(campaign, recipes, ["A2C", "E3F"])]
    said = records.Answered(id="a", question="q", verdict="kept", parts=ids[1:], values={}, failed=[], mishap=[])
    write(campaign, records.Asked(id="q", question="best", parts=ids), said)
    return campaign


def test_the_model_is_told_the_same_after_the_round_trip(judged):
    copy = opened()
    load(copy, exports.as_csv(judged))
    before, after = (
        [tell | {"parts": None} for tell in gather(c).tells if "skipped" not in tell] for c in (judged, copy)
    )
    assert after == before
    assert [tell["chosen"] for tell in after] == [[1]]


def test_an_export_that_a_spreadsheet_sorted_and_saved(judged):
    titles, *rows = csv.reader(io.StringIO(exports.as_csv(judged).decode("utf-8-sig")))
    rows.insert(0, rows.pop())
    is_number = re.compile(r"[\d.]+").fullmatch
    german = "\n".join(";".join(c.replace(".", ",") if is_number(c) else c for c in row) for row in [titles, *rows])
    for content in (german, workbook(runs=[[float(c) if is_number(c) else c for c in row] for row in [titles, *rows]])):
        copy = opened()
        assert load(copy, content).errors == []
        assert state(copy) == state(judged)


def test_an_export_with_a_heading_added_keeps_its_answers(judged):
    titles, rows = exports.as_csv(judged).decode("utf-8-sig").split("\n", 1)
    copy = opened()
    assert load(copy, f"Trials,March\n\n\n{titles.upper()}\n{rows}Total,2\n").errors == []
    assert state(copy) == state(judged)


def test_a_number_typed_into_an_export_reaches_its_part(judged):
    content = exports.as_csv(judged).replace(b",N2,,", b",N2,99.7,")
    assert load(judged, content).updated == 1
    assert [part.measurements for part in judged.parts.values()] == [{"density": 99.7}, {}]


def test_an_export_that_does_not_fit_is_refused_whole(judged):
    other_unit = opened(JOB | {"settings": JOB["settings"] | {"power": {"low": 1, "high": 9, "unit": "kW"}}})
    assert "has power in W" in load(other_unit, exports.as_csv(judged)).errors[0].message
    damaged, copy = json.loads(exports.as_json(judged)), opened()
    del damaged["runs"][1]
    assert "names the part" in load(copy, json.dumps(damaged)).errors[0].message
    assert not (copy.parts or other_unit.parts)


def test_an_import_that_was_taken_back_is_not_exported(judged):
    copy = opened()
    load(copy, exports.as_json(judged))
    write(copy, *imports.retract(copy, *copy.imports))
    assert exports.as_csv(copy) == exports.as_csv(opened())
    assert load(copy, exports.as_json(judged)).answers == 1
