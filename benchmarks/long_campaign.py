"""A demo campaign of any length, written straight to a data folder, and the service started on it."""

import asyncio
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from demo_regret import RandomCampaign

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import now
from dialin.controller.campaigns.definition import Definition
from dialin.controller.profiles.loading import load, shipped
from dialin.controller.simulation.truth import Truth
from dialin.controller.storage.journal import Journal
from dialin.drivers.simulators.registry import create_simulator

DIALIN = [sys.executable, "-m", "dialin.controller"]


def write(data, answers, parts):
    """The simulated operator's choices among random recipes on the metal printer. It ends just after an answer."""
    profile = load(shipped()["lpbf"])
    entries = []

    class Recorded(RandomCampaign):
        def add(self, *new):
            super().add(*new)
            entries.extend(new)

    Recorded(profile, Truth(create_simulator("lpbf", profile.machine).process, profile.job), 0).play(parts, answers)
    entries[0] = records.Defined(definition=entries[0].definition, profile=Definition.of(profile.job, 0))

    def entry(record):
        actor = "simulated operator" if isinstance(record, records.Answered) else records.SERVICE
        return records.Entry(now(), "demo-lpbf", "campaign", actor, 1, record)

    with closing(Journal(Path(data))) as journal:
        asyncio.run(journal.append(list(map(entry, entries))))


@contextmanager
def launched(data):
    """Gives a client, and the addresses of the machine and its campaign."""
    command = [*DIALIN, "demo", "lpbf", "--data", data, "--port", "0", "--speed", "inf"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as service:
        try:
            address = re.search(r"http://\S+", service.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=600) as http:
                yield http, "/api/machines/demo-lpbf", "/api/campaigns/campaign"
        finally:
            service.terminate()


def until(http, machine, *phases):
    while (state := http.get(machine).json())["phase"] not in phases:
        time.sleep(0.02)
    return state
