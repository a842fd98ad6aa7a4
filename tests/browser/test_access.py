"""Pairing, roles and revoking, with the service open to the network over HTTPS."""

import pytest
from browser.audit import audit
from pairing import NETWORK, code_for
from playwright.sync_api import expect
from serving import quickly


@pytest.fixture
def shared(chromium, tmp_path):
    with quickly(tmp_path, reach=NETWORK) as served:
        served.question()
        yield served


@pytest.fixture
def scan(shared, open_tablet):
    def scan_(name, role):
        person = open_tablet(f"{shared.address}/#pair={code_for(shared.data, name, role)}")
        person.codes()
        return person

    return scan_


def test_an_engineer_pairs_a_tablet_and_revokes_it(shared, scan, open_tablet):
    engineer = scan("Office", "engineer")
    assert "pair=" not in engineer.page.url
    engineer.go_to("Setup", "Devices")
    engineer.tap("Pair a device")
    engineer.fill("Its name", "Bay <b>2")
    audit(engineer, "Setup")
    engineer.tap("Show the code")
    expect(engineer.page.get_by_alt_text("QR code")).not_to_have_js_property("naturalWidth", 0)
    audit(engineer, "Setup")
    code = engineer.page.locator(".invitation .code").inner_text()

    operator = open_tablet(shared.address)
    operator.fill("Or type the code", "AAAAA-AAAAA")
    operator.tap("Pair")
    expect(operator.refusal).to_be_visible()
    audit(operator, "Pair this device", has_machine=False)
    operator.fill("Or type the code", code.lower())
    operator.tap("Pair")
    codes = operator.codes()
    engineer.reads("Bay <b>2 is paired")
    engineer.tap("Close")
    audit(engineer, "Setup")

    # An answer that was on its way when the tablet was shut out is kept until it is paired again.
    operator.page.route("**/answers", lambda route: route.abort())
    operator.pick(codes[0])
    operator.send()
    engineer.tap("Revoke Bay", "Revoke it")
    operator.sees("Pair this device")
    operator.page.unroute("**/answers")
    operator.reads("1 answer kept on this tablet")
    assert operator.page.locator(".code").count() == len(shared.records("answered")) == 0
    operator.page.goto(f"{shared.address}/#pair={code_for(shared.data, 'Bay 3', 'operator')}")
    shared.until(lambda state: state["campaign"]["answers"])
    assert [answer["actor"] for answer in shared.records("answered")] == ["Bay 3"]


def test_each_role_is_offered_only_what_it_may_do(shared, scan):
    shared.play(1)
    shared.question()
    for role in ("operator", "viewer"):
        person = scan(role, role)
        page = person.page
        person.pick(person.codes()[0])
        expect(page.locator(".send")).to_be_enabled(enabled=role == "operator")
        person.go_to("Recipe")
        page.locator(".recipe").first.wait_for()
        expect(person.button("Adopt")).to_have_count(0)
        expect(person.button("Finish")).to_have_count(int(role == "operator"))
        person.go_to("Files")
        person.reads("Export as CSV")
        expect(page.locator("[type=file]")).to_have_count(0)
        person.go_to("Setup")
        person.reads("Active")
        expect(page.get_by_role("link", name="New campaign")).to_have_count(0)
        expect(person.button("Pause")).to_have_count(int(role == "operator"))

    expect(person.lamp).to_have_text("Armed")
    person.tap("Stop")
    expect(person.lamp).to_have_text("Disarmed")
    person.follow("Devices")
    person.tap("Sign out", "Sign it out")
    person.sees("Pair this device")
