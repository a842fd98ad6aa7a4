"""A tablet that loses the service, a service that loses the machine, and two tablets at once."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

from browser.audit import audit
from playwright.sync_api import expect
from serving import quickly

from dialin.controller.profiles.loading import shipped
from dialin.drivers.simulators.base import Fault

AWAY = "This tablet cannot reach dialin"
KEPT = "Your answer is kept on this tablet"


def test_an_answer_outlives_a_dropped_link_and_a_reload(printer, wifi, open_tablet):
    question = printer.question()
    person = open_tablet(wifi.address)
    codes = person.codes()
    person.page.evaluate("async () => { while (!(await caches.match('.'))) await new Promise(requestAnimationFrame) }")

    wifi.drop()
    expect(person.notices).to_contain_text(AWAY)
    person.pick(codes[1])
    person.tap("Keep")
    person.sees(KEPT)
    person.page.reload()
    audit(person, KEPT)
    assert printer.records("answered") == []

    wifi.restore()
    person.sees("Ready to make")
    expect(person.notices).to_be_empty()
    assert [answer["parts"] for answer in printer.records("answered")] == [[question["parts"][1]["id"]]]


def test_an_answer_whose_reply_was_lost_counts_once(printer, wifi, open_tablet):
    printer.question()
    person = open_tablet(wifi.address)
    person.pick(person.codes()[0])
    wifi.loses_replies = True
    person.tap("Keep")
    printer.until(phase="ready")
    expect(person.notices).to_contain_text(AWAY)  # though no socket has closed

    wifi.drop()
    wifi.restore()
    person.sees("Ready to make")
    person.page.wait_for_function("() => localStorage.length === 0")
    expect(person.notices).to_be_empty()
    assert len(printer.records("answered")) == 1


def test_arm_and_start_are_never_queued_and_a_lost_stop_is_told(printer, wifi, open_tablet):
    person = open_tablet(wifi.address)
    person.tap("Arm")
    person.page.route("**/start", lambda route: route.abort())
    person.tap("Start")
    expect(person.notices).to_contain_text("this tablet will not try again")
    person.page.unroute("**/start")

    wifi.drop()
    expect(person.button("Start")).to_be_disabled()
    person.tap("Stop")
    expect(person.notices).to_contain_text("Press the machine's own stop button")

    wifi.restore()
    expect(person.button("Start")).to_be_enabled()
    person.tap("Disarm")
    expect(person.button("Arm")).to_be_enabled()
    wifi.drop()
    expect(person.button("Arm")).to_be_disabled()
    assert (printer.records("started"), printer.simulator.starts) == ([], 0)


def test_two_tablets_stay_in_step_and_a_stale_one_is_told(printer, wifi, open_tablet):
    here, there = open_tablet(printer.address), open_tablet(wifi.address)
    codes = here.make_parts()
    assert there.codes() == codes
    here.pick(codes[0])
    here.tap("Keep")
    there.sees("Ready to make")
    expect(there.notices).to_contain_text("answered on another tablet")
    expect(here.notices).to_be_empty()

    there.tap("Undo")
    assert here.codes() == there.codes() == codes
    wifi.drop()
    there.pick(codes[1])
    there.tap("Keep")
    here.pick(codes[2])
    here.tap("Keep")
    here.sees("Ready to make")

    wifi.restore()
    expect(there.notices).to_contain_text("Your answer was not counted")
    there.sees("Ready to make")
    assert [answer["parts"] for answer in printer.get("history")["answers"]] == [[codes[0]], [codes[2]]]


def test_the_page_follows_a_restarted_service_and_a_silent_machine(chromium, tmp_path, open_tablet):
    with quickly(tmp_path) as served:
        served.play(1)
        person = open_tablet(served.address)
        expect(person.lamp).to_have_text("Armed")
    expect(person.notices).to_contain_text(AWAY)

    with quickly(tmp_path, port=urlsplit(served.address).port) as served:
        expect(person.lamp).to_have_text("Disarmed")
        served.call(served.simulator.inject(Fault.STALL))
        expect(person.notices).to_contain_text("dialin cannot reach the machine")
        served.simulator.clear()
        expect(person.lamp).to_have_text("Disarmed")
        expect(person.button("Arm")).to_be_enabled()


def test_an_answer_waits_on_the_tablet_while_the_journal_is_locked(printer, open_tablet):
    printer.question()
    person = open_tablet(printer.address)
    person.pick(person.codes()[0])
    with closing(sqlite3.connect(printer.data / "journal.sqlite")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        person.tap("Keep")
        expect(person.notices).to_contain_text("Another program has locked dialin's data. Close that program")
        audit(person, KEPT)
    person.sees("Ready to make")
    expect(person.notices).not_to_contain_text("locked")
    assert len(printer.records("answered")) == 1


def test_a_service_with_damaged_data_says_so(tmp_path, run_command, open_tablet):
    (tmp_path / "journal.sqlite").write_text("not a database")
    person = open_tablet(run_command(shipped()["manual"]))
    expect(person.notices).to_contain_text("is damaged")
    audit(person, "dialin needs attention", has_machine=False)
