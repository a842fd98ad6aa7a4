"""A profile in plain words, so that its author can see how it was understood."""

from collections.abc import Iterator

from dialin.controller.campaigns.definition import OutcomeTable
from dialin.controller.profiles.profile import Profile
from dialin.drivers.registry import create_driver


def summarise(profile: Profile) -> Iterator[str]:
    can, job = create_driver(profile.machine).capabilities, profile.job
    yield f"{profile.name}, with the {profile.machine.driver} driver"
    for name, limits in profile.limits.items():
        steps = f" in steps of {limits.step:g}" if limits.step else ""
        start = f", starting from {job.start[name]}" if job.start else ""
        how = "sent" if name in can.written | can.in_job else "set by hand"
        yield f"  {name}: {limits}{steps}{start}; {how}{'; shared by each round' * job.settings[name].shared}"
    for name, formula in job.constraints.items():
        yield f"  {name}: only recipes with {formula}"
    for name in dict.fromkeys([*can.measurements, *job.outcomes]):
        table = job.outcomes.get(name, OutcomeTable())
        source = "reported by the machine" if name in can.measurements else "typed in"
        wants = [
            table.goal and f"{table.goal} is better",
            table.low is not None and f"at least {table.low:g} {table.unit}".rstrip(),
            table.high is not None and f"at most {table.high:g} {table.unit}".rstrip(),
        ]
        source = f"computed as {table.formula}" if table.formula else source
        yield f"  {name}: {'; '.join([source, *(want for want in wants if want)])}"
    for name, condition in job.conditions.items():
        yield f"  {name}: a condition, at first {condition.start} {condition.unit}".rstrip()
    rules = job.campaign
    kind = "chosen by dialin" if rules.asking == "auto" else rules.asking
    yield f"  questions: {kind}, of {rules.size} parts" + (f", from plates of {rules.plate}" if rules.plate else "")
    if profile.unattended:
        yield "  unattended: once armed, it starts each round by itself"
