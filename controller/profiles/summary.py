"""A profile in plain words, so that its author can see how it was understood."""

from collections.abc import Iterator

from dialin.controller.profiles.profile import Profile
from dialin.drivers.registry import create_driver


def summarise(profile: Profile) -> Iterator[str]:
    can, job = create_driver(profile.machine).capabilities, profile.job
    yield f"{profile.name}, with the {profile.machine.driver} driver"
    for name, limits in profile.limits.items():
        steps = f" in steps of {limits.step:g}" if limits.step else ""
        start = f", starting from {job.start[name]}" if job.start else ""
        yield f"  {name}: {limits}{steps}{start}; {'sent' if name in can.written | can.in_job else 'set by hand'}"
    for name in can.measurements:
        goal = f"; {job.outcomes[name].goal} is better" if name in job.outcomes else ""
        yield f"  {name}: reported by the machine{goal}"
    yield f"  questions: {job.campaign.question}, of {job.campaign.size} parts"
    if profile.unattended:
        yield "  unattended: once armed, it starts each round by itself"
