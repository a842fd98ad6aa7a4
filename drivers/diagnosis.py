"""`dialin check --connect`: reads from a machine, and sends it nothing else, not even a stop."""

from collections.abc import Mapping
from contextlib import suppress

from dialin.drivers.config import DriverConfig, Limits
from dialin.drivers.connection import REPLIES, deadline
from dialin.drivers.errors import MachineError
from dialin.drivers.interface import Capabilities, Finding
from dialin.drivers.registry import create_driver


async def diagnose(config: DriverConfig, limits: Mapping[str, Limits]) -> list[Finding]:
    """What the machine holds and what looks wrong. A failure is a finding of level "error", not an exception."""
    driver = create_driver(config)
    try:
        async with deadline(config.connect_timeout_s, "connecting"):
            await driver.connect()
        async with deadline(config.timeout_s * REPLIES * (2 + len(limits)), "reporting its settings"):
            findings = await driver.diagnose(limits)
        findings += _unread(driver.capabilities, limits, told={finding.subject for finding in findings})
    except MachineError as error:
        findings = [Finding("error", "connection", str(error))]
    finally:
        await driver.close()
    with suppress(MachineError):  # what keeps it from looking has been reported above
        async with deadline(config.connect_timeout_s + REPLIES * config.timeout_s, "answering"):
            findings += await driver.survey(limits)
    return findings


def _unread(can: Capabilities, limits: Mapping[str, Limits], told: set[str]) -> list[Finding]:
    findings = []
    for name in limits:
        if name not in told:
            how = "sent with each job" if name in can.in_job else "set by hand"
            how = "pushed, but cannot be read back" if name in can.written else how
            findings.append(Finding("ok", name, f"{how} (profile: {limits[name]})"))
    if not can.start:
        findings.append(Finding("ok", "start", "a person starts this machine"))
    if not can.stop:
        findings.append(Finding("ok", "stop", "a person stops this machine; dialin cannot"))
    return findings
