import pytest
from playwright.sync_api import expect, sync_playwright

from browser.person import TABLET, Person
from browser.wifi import Wifi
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
