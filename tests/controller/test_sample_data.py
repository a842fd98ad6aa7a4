"""Data that version 1 of the schema wrote must open, and mean the same, in every later release."""

import json
from typing import get_args

from guessing import Guesser
from sample_data import SAMPLES, shown
from serving import journal, serve

from dialin.controller.campaigns.records import Record
from dialin.controller.storage.backups import restore
from dialin.controller.storage.journal import SCHEMA


def test_the_sample_of_version_1_opens_and_work_goes_on(tmp_path):
    restore(tmp_path, SAMPLES / "version-1.sqlite")
    if SCHEMA.version == 1:  # a new kind of record needs a new version
        stored = {record["kind"] for record in journal(tmp_path)}
        assert all(
            stored & set(get_args(kind.model_fields["kind"].annotation)) for kind in get_args(get_args(Record)[0])
        )
    with serve(tmp_path, make_pool=Guesser) as served:
        assert shown(served) == json.loads((SAMPLES / "version-1.json").read_text())
        before = served.tap("resume")["campaign"]["answers"]
        served.tap("replan")
        assert served.play(1)["campaign"]["answers"] == before + 1
