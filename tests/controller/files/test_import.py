import io
import zipfile
from datetime import datetime

import pytest
from paper_campaigns import JOB, load, made, opened, planned, workbook, write

from dialin.controller.campaigns import imports
from dialin.controller.errors import Invalid, Stale
from dialin.controller.files import importing, limits, wording
from dialin.controller.files.schemas import ImportOptions

CLEAN = "power,speed,gas,density\n200,1200.5,N2,99.52\n250,800,Ar,98.1\n"
MEANT = [(200, 1200.5, "N2", 99.52), (250, 800, "Ar", 98.1)]
ROWS = [["power", "speed", "gas", "density"], *MEANT]
RECIPE = {"power": 200, "speed": 800, "gas": "N2"}


def held(campaign):
    return [(*part.recipe.values(), part.measurements.get("density")) for part in campaign.parts.values()]


def errors(content, campaign=None, **options):
    campaign = campaign or opened()
    before = campaign.entries
    preview = load(campaign, content, **options)
    assert campaign.entries == before
    return [str(error) for error in preview.errors]


SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "french": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1\u202f200"),
    "quoted commas": 'power,speed,gas,density\n200,"1200,5",N2,"99,52"\n250,800,Ar,"98,1"\n',
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "padded": CLEAN.upper().replace(",", " , ").replace("\n", "\n,,,\n"),
    "title and totals": "Power and speed trials\nBy:,Jo\n\n" + CLEAN + "Total,2000.5,,197.62\nMean,1000,,98.8\n",
    "long titles": CLEAN.replace("power,speed,gas,density", "Laser Power (W),ScanSpeed [mm/s],Gas type,density_%"),
    "units beside": CLEAN.replace("200,1200.5", "0.2 kW,1200.5mm/s").replace("99.52", "99.52%"),
    "units below": "power,speed,gas,density\nkW,mm/s,-,%\n0.2,1200.5,N2,99.52\n0.25,800,Ar,98.1\n",
    "other units": "Power (kW),speed_mm_min,gas,density\n0.2,72030,N2,99.52\n0.25,48000,Ar,98.1\n",
    "ansi": "power,speed (µm/s),gas,density\n200,1200500,N2,99.52\n250,800000,Ar,98.1\n".encode("cp1252"),
    "look-alike title": "Density method,power,speed,gas,Rel. density\nCT,200,1200.5,N2,99.52\nCT,250,800,Ar,98.1\n",
    "two columns of notes": CLEAN.replace("density", "density,Notes,Remarks"),
    "a rule below the titles": CLEAN.replace("density", "density\n-,-,---,-"),
    "workbook": workbook(runs=ROWS),
    "workbook with notes first": workbook(notes=[["Read me", "please"]], runs=[[], *(["", *row] for row in ROWS)]),
    "numbers as text": workbook(runs=[[str(cell).replace(".", ",") for cell in row] for row in ROWS]),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(content):
    campaign = opened()
    assert load(campaign, content).errors == []
    assert held(campaign) == MEANT


def test_every_bad_row_is_named_and_none_is_taken():
    content = (
        "Trials\n\n" + CLEAN + "\nabout 200,800,N2,99\n200,,N2,99\n200,800,He,99\n200,800,N2,99,5\n1e999,800,N2,\n"
    )
    assert errors(content) == [
        "Row 7: power: 'about 200' is not a number.",
        "Row 8: speed has no value, and each run needs every setting.",
        "Row 9: gas: 'He' is not one of N2, Ar.",
        "Row 10: It has more cells than titles: look for a stray ','.",
        "Row 11: power: '1e999' is too large a number.",
    ]


@pytest.mark.parametrize(
    ("content", "problem", "remedy", "density"),
    [
        ("power;speed;gas;density\n200;800;N2;99.520\n", "could be 99.52 or 99520", {"decimal": "."}, 99.52),
        (
            "power,speed,gas,density,density\n200,800,N2,9,8\n",
            "More than one",
            {"columns": {"density": "density #2"}},
            8,
        ),
        ("power,speed (fast),gas,density\n200,800,N2,9\n", "cannot be converted", {"units": {"speed": "mm/s"}}, 9),
        ("power,speed,gas,density\n200,48000,N2,9\n", "which unit", {"units": {"speed": "mm/min"}}, 9),
        ("P,speed,gas,density\n200,800,N2,9\n", "the setting power", {"columns": {"Power": "p"}}, 9),
        ("speed,gas,density\n800,N2,9\n", "the setting power", {"values": {"power": "200"}}, 9),
        ("date,power,speed,gas,density\n01/02/2026,200,800,N2,9\n", "month first", {"dates": "day-first"}, 9),
        (
            workbook({3: "0.0%"}, runs=[ROWS[0], [200, 800, "N2", 0.995]]),
            "fractions",
            {"units": {"density": "fraction"}},
            99.5,
        ),
    ],
    ids=range(8),
)
def test_what_is_ambiguous_is_asked(content, problem, remedy, density):
    (error,) = errors(content)
    assert problem in error
    campaign = opened()
    load(campaign, content, **remedy)
    assert held(campaign) == [(200, 800, "N2", density)]


def test_a_range_settles_a_decimal_mark():
    campaign = opened()
    load(campaign, "power;speed;gas\n200;1.200;N2\n")
    assert held(campaign) == [(200, 1200, "N2", None)]


@pytest.mark.parametrize(
    "dates",
    [
        ["2026-03-01", "2026-03-14"],
        ["01/03/2026", "14/03/2026"],
        ["3/1/26", "3/14/26"],
        ["1.3.2026", "14.3.2026"],
        ["1 Mar 2026", "March 14, 2026"],
        [46082, 46095],
        [datetime(2026, 3, 1), datetime(2026, 3, 14)],
    ],
)
def test_dates(dates):
    campaign = opened()
    load(campaign, workbook(runs=[["Date", *ROWS[0]], *([date, *row] for date, row in zip(dates, MEANT, strict=True))]))
    assert [part.time for part in campaign.parts.values()] == ["2026-03-01T00:00:00", "2026-03-14T00:00:00"]


def test_all_that_a_row_can_say():
    campaign = opened()
    preview = load(
        campaign,
        "Sample,power,speed,gas,density,Lot,OK,Failed,Comment,Ra (µm)\n"
        "S1,203,3000,ar,n/a,007,yes,,Fine,6.5\nS2,200,800,N2,,,,yes,,\n",
        outcomes=["Ra"],
    )
    first, second = campaign.parts.values()
    assert (first.code, first.recipe) == ("S1", {"power": 203, "speed": 3000, "gas": "Ar"})
    assert (first.measurements, first.conditions, first.passed) == ({"Ra": 6.5}, {"lot": "007"}, True)
    assert [note.text for note in first.notes] == ["Fine"]
    assert (second.status, second.passed, second.conditions) == ("failed", None, {})
    assert "speed is outside 400 to 2000 mm/s in 1 run, kept as history." in preview.notices


def test_choosing_rows_leaves_the_others_unread():
    content = "alloy,power,speed,gas\n718,200,800,N2\n316L,?,?,?\n718,210,800,N2\nTi,220,800,N2\n718,230,800,N2\n"
    campaign = opened()
    load(campaign, content, where={"Alloy": ["718.0", "ti"]}, rows="2,5-")
    assert [row[0] for row in held(campaign)] == [200, 220, 230]
    assert errors(content, where={"alloy": ["625"]}) == ["No row has alloy = 625. There are: '718', '316L', 'Ti'."]


def test_a_second_import_adds_nothing_and_repeats_are_kept():
    campaign, repeats = opened(), [*ROWS, MEANT[0], MEANT[0]]
    assert load(campaign, workbook(runs=repeats), rows="2-4").new == 3
    assert load(campaign, workbook(runs=repeats), rows="5").new == 1
    entries = campaign.entries
    saved_again = "\n".join(";".join(str(cell).replace(".", ",") for cell in row[::-1]) for row in repeats)
    preview = load(campaign, saved_again, "copy.csv")
    assert (preview.new, preview.known, campaign.entries) == (0, 4, entries)
    assert sorted(held(campaign)) == sorted(repeats[1:])


def test_a_sheet_that_has_grown_adds_only_what_is_new():
    campaign = opened()
    load(campaign, CLEAN + "300,900,N2,\n")
    preview = load(
        campaign,
        "power,speed,gas,density,who\n200,1200.5,N2,99.52,a\n250,800,Ar,98.1,a\n300,900,N2,97,b\n300,900,N2,96,b\n",
    )
    assert (preview.new, preview.known, preview.updated) == (1, 3, 1)
    assert held(campaign) == [*MEANT, (300, 900, "N2", 97), (300, 900, "N2", 96)]


def test_one_like_row_in_another_file_is_another_run():
    campaign = opened()
    load(campaign, CLEAN)
    assert load(campaign, "run,power,speed,gas,density\n7,250,800,Ar,98.1\n", "other.csv").new == 1


def test_a_file_that_was_taken_back_imports_again():
    campaign = opened()
    load(campaign, CLEAN)
    write(campaign, *imports.retract(campaign, *campaign.imports))
    assert load(campaign, CLEAN).new == 2


def test_lab_numbers_by_code_fill_gaps_and_overwrite_nothing():
    campaign = opened()
    (part,) = made(campaign, [RECIPE], ["A2C"])
    assert load(campaign, "code,density\na2c,99.6\n").updated == 1
    preview = load(campaign, "code,density\nA2C,90\n")
    assert part.measurements == {"density": 99.6}
    assert "differs from the record of A2C" in preview.notices[-1]
    assert "There is no part 'X9X'" in errors("code,density\nX9X,99\n", campaign)[0]
    assert "has power = 200, not 250" in errors("code,power,speed,gas\nA2C,250,800,N2\n", campaign)[0]
    planned(campaign, [RECIPE], ["E3F"])
    assert errors("code,density\nE3F,99\n", campaign) == ["Row 2: Part E3F has not been made."]


def test_a_plan_is_refused_once_the_campaign_has_moved_on():
    campaign = opened()
    plan = importing.plan(campaign, "runs.csv", CLEAN.encode(), ImportOptions())
    load(campaign, CLEAN)
    with pytest.raises(Stale):
        plan.decide(campaign)


def test_nothing_gets_in_that_the_model_could_not_take():
    titles = [f"n{letter}" for letter in "abcdefghijklmnop"]
    wide = f"power,speed,gas,{','.join(titles)}\n200,800,N2{',1' * len(titles)}\n"
    assert "at most 15 " in errors(wide, outcomes=titles)[0]
    assert "not a measured number" in errors("power,speed,gas,line_energy\n200,800,N2,1\n", outcomes=["line_energy"])[0]
    logarithmic = JOB | {"settings": JOB["settings"] | {"speed": {"low": 400, "high": 2000, "log": True}}}
    assert errors(CLEAN + "200,0,N2,\n", opened(logarithmic))[0].startswith("Row 4: speed is on a log scale")


def archive(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: b"", "empty"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(100), "neither CSV nor"),
        (lambda: CLEAN + '200,800,N2,"99\n200,800,N2,98\n', "Row 4 cannot be read"),
        (lambda: '{"runs": []}', "not an export"),
        (lambda: workbook(runs=ROWS)[:-300], "damaged"),
        (lambda: archive(text="x"), "not an .xlsx"),
        (lambda: bytes(limits.MAX_FILE_BYTES + 1), "over 20 MB"),
        (lambda: archive(sheet=bytes(limits.MAX_UNPACKED_BYTES + 1)), "unpacks to over"),
        (lambda: CLEAN + "1,2\n" * limits.MAX_ROWS, "50,000 rows"),
        (lambda: "a," * limits.MAX_COLUMNS + "a\n", "256 columns"),
        (lambda: workbook(runs={0: [*[None] * 200, 1], 20_000: [1]}), "2,000,000 cells"),
        (lambda: '{"runs": [' + "0," * limits.MAX_CELLS + "0]}", "2,000,000 cells"),
        (lambda: workbook(runs={0: ROWS[0], 1_000_000: [*[None] * 16_000, 1]}), "50,000 rows"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(make, problem):
    with pytest.raises(Invalid, match=problem):
        load(opened(), make())


def test_a_file_cannot_steer_the_terminal():
    preview = load(opened(), "\ufeffpower,speed,gas,note,\x1b[2J\n200,800,N2,\x1b[31mred\0,1\n")
    assert preview.new == 1
    assert "\x1b" not in "".join(wording.preview(preview, "runs.csv", "Campaign"))
