"""The Marlin driver against a printer that we did not write: OctoPrint's virtual one, with its resend faults.

    python -m venv build/octoprint && build/octoprint/bin/pip install octoprint
    python benchmarks/marlin_octoprint.py build/octoprint/bin/python

OctoPrint (AGPL) runs in its own environment, behind a pseudo-terminal. Each scenario prints a part of 150 different
moves, which passes the four faults that the virtual printer stages at lines 100 to 115, and some add faults of their
own. The printer must have run each move once and in order, or the driver must have given up where that is expected.
Two exceptions are the virtual printer's own: at line 105 it counts the line as received without running it, and three
of its faults take back a line that it has run and ask for it again.
It tests framing, not settings: the virtual printer takes any command. The exit status is 1 if a scenario fails.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import threading
import time
import tty
from functools import reduce
from unittest.mock import MagicMock

MOVES = [f"G1 X{number} F60000" for number in range(1, 151)]
RECIPE = {"nozzle": 40, "advance": 0.06, "acceleration": 1500}
SCENARIOS = [  # name, the printer's settings, what happens after the 40th move, and the error that is due
    ("staged faults", {}, None, None),
    ("no ok after a resend", {"brokenResend": True}, None, None),
    ("advanced ok", {"okFormatString": "ok N{lastN} P{buffer}"}, None, None),
    ("a line is not answered", {}, "dont_answer", None),
    ("checksum missing", {}, "trigger_missing_checksum", None),
    ("checksum mismatch", {}, "trigger_resend_checksum", None),
    ("line number mismatch", {}, "trigger_resend_lineno", None),
    ("line number missing", {}, "trigger_missing_lineno", None),
    ("endless resends", {}, "rerequest_last", "intact"),
    ("falls silent", {}, "go_awol", "stopped answering"),
    ("restarts", {}, "reset", "restarted"),
    ("thermal runaway", {}, "trigger_fatal_error_marlin", "Thermal Runaway"),
    ("stop", {}, "stop", "was stopped"),
]
TAKE_BACK = ("trigger_missing_checksum", "trigger_resend_checksum", "trigger_resend_lineno")


def printer(changes, fault):
    """Runs under OctoPrint's Python. Prints the port's name, and then each move that is run."""
    from octoprint.plugins.virtual_printer import VirtualPrinterPlugin, virtual

    values = VirtualPrinterPlugin().get_settings_defaults() | {"waitInterval": 0.3} | changes
    settings = MagicMock()
    settings.get = settings.get_int = settings.get_float = settings.get_boolean = lambda path, **_: reduce(
        dict.get, path, values
    )
    virtual.plugin_manager = MagicMock()
    near, far = os.openpty()
    tty.setraw(far)

    class Watched(virtual.VirtualPrinter):
        def _gcode_G1(self, data):
            print(data, flush=True)
            if data == MOVES[39] and fault and not hasattr(self, "faulted"):
                self.faulted = True
                self._debugTrigger(fault)

    device = Watched(settings, MagicMock(), os.getcwd(), read_timeout=0.1)

    def answer():
        while True:
            if line := device.readline():
                os.write(near, line.rstrip(b"\n") + b"\n")

    threading.Thread(target=answer, daemon=True).start()
    print(os.ttyname(far), flush=True)
    for line in os.fdopen(near, "rb"):
        device.write(line)


async def print_part(python, changes, fault):
    """The moves that the printer ran, the lines on the wire, and the driver's error."""
    from structlog.testing import capture_logs

    from dialin.drivers.errors import MachineError
    from dialin.drivers.interface import Job
    from dialin.drivers.machine import Machine
    from dialin.drivers.registry import parse_config

    async def confirm(step):
        pass

    async def watch():
        async for line in peer.stdout:
            ran.append(line.decode().strip())
            if fault == "stop" and len(ran) == 40:
                await machine.stop()

    kinds = {"nozzle": "hotend", "advance": "linear_advance", "acceleration": "acceleration"}
    table = {"driver": "marlin", "timeout_s": 2, "silent_move_s": 3, "log_traffic": True}
    table |= {"part": {"gcode": "\n".join(MOVES)}, "settings": {name: {"kind": kind} for name, kind in kinds.items()}}
    with tempfile.TemporaryDirectory() as folder, capture_logs() as logs:
        command = [python, __file__, "--printer", json.dumps([changes, fault])]
        peer = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, cwd=folder)
        config = parse_config(table | {"port": (await peer.stdout.readline()).decode().strip()})
        machine, ran, error = Machine(config, allowed=lambda recipe: True, ask=confirm), [], ""
        watching = asyncio.create_task(watch())
        try:
            await machine.open()
            await machine.arm()
            run = await machine.prepare([Job("A", 0, RECIPE)])
            await machine.start(run)
            await machine.finish(run)
            await machine.disarm()
        except MachineError as raised:
            error = str(raised)
        finally:
            await machine.close()
            peer.kill()
            await watching
            await peer.wait()
    return ran, [log["data"] for log in logs if "data" in log], error


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", help="of an environment that has OctoPrint")
    python, passed = os.path.abspath(parser.parse_args().python), 0
    for name, changes, fault, due in SCENARIOS:
        started = time.monotonic()
        ran, wire, error = asyncio.run(print_part(python, changes, fault))
        resends = sum(line.startswith("Resend") for line in wire)
        swallowed = {line.removeprefix("N105 ").partition("*")[0] for line in wire if line.startswith("N105 ")}
        moves = [move for move in MOVES[:40] + MOVES[39 if fault in TAKE_BACK else 40 :] if move not in swallowed]
        gave_up = due and due in error and ran == MOVES[: len(ran)] and 40 <= len(ran) < len(MOVES)
        good = bool(gave_up) if due else not error and ran == moves and resends > 0
        passed += good
        seconds = time.monotonic() - started
        print(f"{'pass' if good else 'FAIL'} {name:24}{len(ran):4} moves{resends:3} resends{seconds:5.1f} s  {error}")
    print(f"{passed} of {len(SCENARIOS)} passed")
    sys.exit(passed < len(SCENARIOS))


if __name__ == "__main__":
    printer(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["--printer"] else main()
