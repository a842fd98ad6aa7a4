import re
import subprocess
import sys
from contextlib import ExitStack
from subprocess import PIPE, STDOUT

import pytest
from browser.person import TABLET, Person
from browser.wifi import Wifi
from playwright.sync_api import expect, sync_playwright
from programs import need
from serving import quickly

expect.set_options(timeout=60_000)


# Not for the whole session: Playwright holds this thread's event loop, which the asyncio tests need.
@pytest.fixture(scope="module")
def chromium():
    program = need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_tablet(chromium):
    """Opens the page on a new tablet. A script error, a blocked style or a request elsewhere fails the test."""
    people = []

    def open_(address, size=TABLET):
        people.append(Person(chromium, address, size))
        return people[-1]

    yield open_
    for person in people:
        person.page.context.close()
    assert [fault for person in people for fault in person.faults] == []


@pytest.fixture
def printer(chromium, tmp_path):
    """The service on the simulated metal printer, with its first round planned."""
    with quickly(tmp_path, "lpbf") as served:
        served.until(phase="ready")
        yield served


@pytest.fixture
def wifi(printer):
    with Wifi(printer.address) as link:
        yield link


@pytest.fixture
def run_command(chromium, tmp_path):
    """Starts `dialin run` on the test's folder, and gives the page's address."""
    with ExitStack() as stack:

        def run(*profiles):
            command = [sys.executable, "-m", "dialin.controller", "run", *profiles, "--data", tmp_path, "--port", "0"]
            service = stack.enter_context(subprocess.Popen(command, stdout=PIPE, stderr=STDOUT, text=True))
            stack.callback(service.terminate)
            return next(found[0] for line in service.stdout if (found := re.search(r"http://[\d.]+:\d+", line)))

        yield run
