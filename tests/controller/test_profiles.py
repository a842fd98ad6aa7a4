import pytest

from dialin.controller.errors import SetupError
from dialin.controller.profiles.loading import MAX_BYTES, load, shipped
from dialin.models import Categorical, Integer, Levels, Real

LPBF = shipped()["lpbf"].read_text(encoding="utf-8")
SMALL = """
name = "Öfen"
[machine]
driver = "manual"
[settings.heat]
low = 100
high = 400
step = 5
unit = "°C"
[settings.passes]
type = "integer"
low = 1
high = 4
[settings.gear]
levels = [1, 2.5, 8]
[settings.gas]
choices = ["N2", "O2"]
[campaign]
size = 3
"""


AS_TYPED = [("\n", "\r\n"), ("\n", "\r"), (" = ", "\xa0= "), ("100", '"100"'), ("2.5", '"2.5"'), ("integer", "Integer")]


def write(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "My Oven.toml"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("name", shipped())
def test_every_shipped_profile_is_valid_and_has_a_starting_recipe(name):
    job = load(shipped()[name]).job
    job.space.check(job.start)


@pytest.mark.parametrize("text", [SMALL, "\ufeff" + SMALL, *(SMALL.replace(*typed) for typed in AS_TYPED)])
def test_each_kind_of_setting_is_read_however_the_file_was_saved(tmp_path, text):
    profile = load(write(tmp_path, text))
    assert (profile.id, profile.name, profile.unattended, profile.job.start) == ("my-oven", "Öfen", False, None)
    assert profile.job.space.settings == {
        "heat": Real(100, 400, step=5, unit="°C"),
        "passes": Integer(1, 4),
        "gear": Levels([1, 2.5, 8]),
        "gas": Categorical(["N2", "O2"]),
    }


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (SMALL, "high = 400", "hihg = 400", "settings.heat.hihg: unknown key; did you mean high?"),
        (SMALL, "[campaign]", "[Campaign]", "Campaign: unknown key; did you mean campaign?"),
        (SMALL, "name =", "nmae =", "nmae: unknown key; did you mean name?"),
        (SMALL, "low = 100", "low = 500", "settings.heat: low (500) is above high (400); swap them"),
        (SMALL, "low = 100", 'low = "1,00"', "settings.heat.low: write a number, without quotes"),
        (SMALL, "low = 100", "low = true", "settings.heat.low: write a number"),
        (SMALL, "low = 100", "low = nan", "settings.heat.low: write a finite number"),
        (SMALL, "step = 5", "step = 0,5", "not valid TOML"),
        (LPBF, "start = 200", "start = 202", "settings.power.start = 202 is not 100 plus"),
        (LPBF, "<= 150", "<= 30", "the starting recipe is not allowed"),
        (SMALL, "[campaign]", '[constraints]\nhot = "heat > 500"\n[campaign]', "satisfies constraint 'hot'"),
        (SMALL, "[campaign]", '[outcomes.t]\nformula = "haet"\n[campaign]', "outcomes.t.formula: unknown setting"),
        (SMALL, "[campaign]", "[conditions.age]\nstart = 3\n[campaign]", "conditions.age: a number needs both low"),
        (SMALL, "size = 3", "from_memory = true", "also set parts_keep = false"),
        (SMALL, "step = 5", "step = 5\nstart = 105", "settings.passes has no start"),
        (SMALL, "step = 5", "levels = [1, 2]", "settings.heat: give only one of"),
        (SMALL, "high = 4\n", "high = 4.5\n", "settings.passes: high of an integer setting must be whole"),
        (SMALL, "size = 3", "size = 3\nnew = 4", "campaign: new (4) must be at most size (3)"),
        (SMALL, "size = 3", "size = 1", "size must be 2 or more"),
        (SMALL, "size = 3", "size = 13", "campaign.size: it should be less than or equal to 12"),
        (SMALL, "size = 3", 'question = "pick"', "campaign.question: it should be 'best', 'choice'"),
        (SMALL, '"manual"', '"opc"', "machine.driver 'opc' is not installed; choose one of"),
        (SMALL, "[machine]", 'unattended = "no"\n[machine]', "unattended: write true or false"),
        (LPBF, "[outcomes.build_time]", "[outcomes.buildtime]", "no such number; did you mean build_time?"),
        (
            LPBF,
            "byte_order =",
            "byteorder =",
            "machine.settings.hatch.byteorder: unknown key; did you mean byte_order?",
        ),
        (LPBF, "[machine.settings.speed]", "[machine.settings.sped]", "machine.settings.sped: no such setting"),
    ],
    ids=lambda value: value[:24],
)
def test_an_error_names_the_file_the_key_and_the_fix(tmp_path, text, old, new, message):
    assert old in text
    path = write(tmp_path, text.replace(old, new))
    with pytest.raises(SetupError) as caught:
        load(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (SMALL, "cp1252", "save it again as UTF-8"),
        (SMALL, "utf-16", "save it again as UTF-8"),
        ("#" * (MAX_BYTES + 1), "utf-8", "at most 256 KB"),
        ("a = " + "[" * 50_000, "utf-8", "not valid TOML"),
    ],
    ids=["cp1252", "utf-16", "large", "deep"],
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, text, encoding, message):
    with pytest.raises(SetupError, match=message):
        load(write(tmp_path, text, encoding))
