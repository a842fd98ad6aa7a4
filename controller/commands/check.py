"""Validate a profile, and with --connect read from its machine.

--connect only reads: it shows each setting beside the profile's range and
explains what looks wrong. Opening a serial port restarts some boards, so use
it while the machine is idle.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import options
from dialin.controller.errors import SetupError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", type=Path, metavar="PROFILE", help="a TOML file")
    parser.add_argument("--connect", action="store_true", help="also read from the machine, without moving it")
    options.add_wire_log(parser)


def run(args: argparse.Namespace) -> None:
    from dialin.controller.commands.lifetime import run_until_ended
    from dialin.controller.profiles.loading import load
    from dialin.controller.profiles.summary import summarise
    from dialin.drivers.diagnosis import diagnose

    profile = load(args.profile).logging_wire(args.log_wire)
    print(*summarise(profile), "The profile is valid.", sep="\n", flush=True)

    async def connect() -> None:
        findings = await diagnose(profile.machine, profile.limits)
        for finding in findings:
            if finding.level != "error":
                print(f"  {finding.level:8}{finding.subject}: {finding.text}", flush=True)
        if errors := [f"{finding.subject}: {finding.text}" for finding in findings if finding.level == "error"]:
            raise SetupError(f"{args.profile}: " + "\n".join(errors))

    if args.connect and not run_until_ended(connect()):
        raise KeyboardInterrupt
