"""Laser cutters that run GRBL 1.1. One start marks and cuts a row of coupons, beginning where the head stands."""

import asyncio
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from dialin.drivers.config import Limits, Recipe, Value
from dialin.drivers.errors import MachineFault, NotApplied, NotStarted, Refused
from dialin.drivers.interface import Capabilities, Driver, Finding, Job, Outcome
from dialin.drivers.serial.grbl_config import GrblConfig, WorkArea
from dialin.drivers.serial.grbl_link import POLL_S, GrblLink, Status
from dialin.drivers.serial.toolpath import Move, Point, Step

_MODES = "G17G21G54G90G94M5M9"
_SAME_PLACE = 0.2  # mm: a few motor steps
_JOGS = {"left": (-1, 0), "right": (1, 0), "forward": (0, -1), "back": (0, 1)}
_NOT_IDLE = {
    "Alarm": "The laser is locked and does not know its position. Home it first.",
    "Door": "The laser's lid is open, or it waits for its own resume button.",
}
_NO_HOMING = (
    "off ($22), so the work area counts from where the head stood when the controller last started, which opening "
    "its port may cause. Push the head to its corner before arming."
)


@dataclass(frozen=True)
class _Row:
    """Where a row lies, in machine coordinates, and where the one after it would begin."""

    area: WorkArea
    following: Point | None  # None if the sheet is full
    first: Point  # where the operator began the sheet

    @property
    def origin(self) -> Point:
        return self.area.x[0], self.area.y[0]


class GrblDriver(Driver[GrblConfig]):
    config_model = GrblConfig

    def __init__(self, config: GrblConfig) -> None:
        super().__init__(config)
        self._link = GrblLink(config, self.trace, lambda reason: self.on_lost(reason))
        self._offset: Point = (0, 0)
        self._last: _Row | None = None
        self._planned: tuple[_Row, list[str]] | None = None
        self._program: list[str] = []

    @property
    def capabilities(self) -> Capabilities:
        jogs = {name: f"Head {self.config.jog:g} mm {name}" for name in _JOGS}
        return Capabilities(
            start=True,
            stop=True,
            sees_end=True,
            in_job=frozenset(self.config.settings),
            row=self.config.row,
            confirm=("The row begins where the head stands, and its frame lies on free sheet.",),
            actions={"home": "Home", **jogs, "origin": "Set the origin here", "frame": "Frame the row, beam off"},
            releases_port=True,
        )

    async def connect(self) -> None:
        await self._link.open()

    async def close(self) -> None:
        await self._link.port.close()

    async def heartbeat(self, armed: bool) -> None:
        await self._link.heartbeat()

    async def stop(self) -> None:
        await self._link.stop()

    async def write(self, values: Recipe) -> None:
        raise Refused("A laser's settings travel with each coupon.")

    async def read(self, names: Collection[str]) -> dict[str, Value]:
        return {}

    async def prepare(self, jobs: Sequence[Job]) -> None:
        self._planned = None
        machine, head = await self._ready()
        row = self._place(jobs, head)
        program: list[str] = []
        for job in jobs:
            try:
                steps = await asyncio.to_thread(self.config.steps, job.code, job.recipe, machine[30])
            except ValueError as error:
                raise NotStarted(f"Part {job.code} cannot be cut: {error}.") from None
            if capped := _capped(steps, machine):
                raise NotApplied(f"Part {job.code} cannot be cut as planned: {capped}")
            corner = self._in_work((row.origin[0] + job.slot * self._pitch[0], row.origin[1]))
            program += [step if isinstance(step, str) else step.line(corner) for step in steps] + ["M9"]
        self._planned = row, program

    async def start(self, jobs: Sequence[Job]) -> None:
        if self._planned is None:
            raise NotStarted("The head was moved after the row was planned.")
        (row, self._program), self._planned = self._planned, None
        self._last = row  # its place counts as used from here on, however the run ends
        self._link.clear_overrides()
        await self._link.send(_MODES)
        await self._link.send(self._rapid(row.origin))
        await self._link.send("M4S0")

    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        assert self._last
        program, self._program = self._program, []
        for line in program:
            await self._link.send(line, dwell_s=float(line[3:]) if line.startswith("G4P") else 0)
        await self._travel(self._last.following or self._last.first)
        return [Outcome() for _ in jobs]

    async def act(self, action: str, jobs: Sequence[Job]) -> None:
        if action == "home":
            self._planned = None
            try:
                await self._link.send("$H", dwell_s=self.config.prepare_timeout_s)
            except MachineFault as error:
                raise NotStarted(str(error)) from None
            return
        _, head = await self._ready()
        if action == "frame":
            area = self._place(jobs, head).area
            (left, right), (front, back) = area.x, area.y
            await self._travel((left, front), (right, front), (right, back), (left, back), (left, front))
            return
        self._planned = None
        if action == "origin":
            self._last = None
        else:
            limits = self.config.work_area.x, self.config.work_area.y
            if not self.config.work_area.holds(head):
                raise NotStarted(self._outside(head))
            x, y = (
                min(max(now + sign * self.config.jog, low), high)
                for now, sign, (low, high) in zip(head, _JOGS[action], limits, strict=True)
            )
            await self._travel((x, y))

    async def diagnose(self, limits: Mapping[str, Limits]) -> list[Finding]:
        status = await self._link.status()
        if status.state not in ("Idle", "Alarm"):
            return [Finding("error", "state", f"{status.state}: GRBL reports its settings only when it is idle.")]
        machine = await self._link.settings()
        self._offset = await self._link.offset()
        findings = [Finding("error", "controller", text) for text in self._unfit(machine)] or [
            Finding("ok", "controller", f"laser mode is on, and full power is S{machine[30]:g}")
        ]
        if not machine[22]:
            findings.append(Finding("warning", "homing", _NO_HOMING))
        head = self._position(status)
        if status.state == "Alarm":
            findings.append(Finding("warning", "head", _NOT_IDLE["Alarm"]))
        elif self.config.work_area.holds(head):
            findings.append(Finding("ok", "head", f"at X {head[0]:g}, Y {head[1]:g}, inside the work area"))
        else:
            findings.append(Finding("warning", "head", self._outside(head)))
        try:
            caps = {_capped(self.config.steps("A", r, machine[30]), machine) for r in self.config.extremes(limits)}
        except ValueError as error:
            return [*findings, Finding("error", "range", f"No coupon can be cut on this controller: {error}.")]
        return findings + [
            Finding("error", "range", f"The profile allows too much: {cap}") for cap in sorted(caps) if cap
        ]

    @property
    def _pitch(self) -> Point:
        coupon = self.config.coupon
        return coupon.size[0] + coupon.gap, coupon.size[1] + coupon.gap

    def _place(self, jobs: Sequence[Job], head: Point) -> _Row:
        """A row begins at the head, unless that still stands in the last row, as after a stop."""
        (x, y) = first = head
        if last := self._last:
            parked = math.dist(head, last.following or last.first) < _SAME_PLACE
            if parked or _grown(last.area).holds(head):
                if last.following is None:
                    self._last = None
                    raise NotStarted("The work area is full. Lay a new sheet, and start again.")
                (x, y), first = last.following, last.first
        slots = [job.slot for job in jobs] or [self.config.row - 1]
        if min(slots) < 0:
            raise NotStarted("A coupon's place in the row cannot be negative.")
        width, height = max(slots) * self._pitch[0] + self.config.coupon.size[0], self.config.coupon.size[1]
        work_area = self.config.work_area
        if not work_area.holds((x, y)):
            raise NotStarted(self._outside((x, y)))
        if not work_area.holds((x + width, y + height)):
            raise NotStarted(f"A row of {width:g} by {height:g} mm would leave the work area. Move the head.")
        column = max(self.config.row, max(slots) + 1) * self._pitch[0]
        places = (x, y + self._pitch[1]), (x + column, first[1])
        free = (at for at in places if work_area.holds((at[0] + column - self.config.coupon.gap, at[1] + height)))
        return _Row(WorkArea(x=(x, x + width), y=(y, y + height)), next(free, None), first)

    def _outside(self, head: Point) -> str:
        area = self.config.work_area
        return (
            f"The head is at X {head[0]:g}, Y {head[1]:g}, outside the profile's work_area (X {area.x[0]:g} to "
            f"{area.x[1]:g}, Y {area.y[0]:g} to {area.y[1]:g}). After homing, many machines count below zero."
        )

    def _unfit(self, machine: Mapping[int, float]) -> list[str]:
        reasons = []
        if machine[32] != 1:
            reasons.append("Laser mode is off, so the beam would stay on between cuts. Set $32=1 in your sender.")
        if machine[30] <= 0:
            reasons.append(f"The laser's full power is S{machine[30]:g}. Set $30 in your sender, usually to 1000.")
        if machine[13]:
            reasons.append("The laser reports in inches. Set $13=0 in your sender.")
        for (low, high), number in (self.config.work_area.x, 130), (self.config.work_area.y, 131):
            if high - low > machine[number]:
                reasons.append(f"work_area spans {high - low:g} mm, but ${number} allows {machine[number]:g} mm.")
        return reasons

    async def _ready(self) -> tuple[dict[int, float], Point]:
        """The controller's settings and the head's position, if it is idle and fit to fire."""
        status = await self._link.status()
        if status.state != "Idle":
            raise NotStarted(_NOT_IDLE.get(status.state, f"The laser is not idle: it reports {status.state}."))
        machine = await self._link.settings()
        if reasons := self._unfit(machine):
            raise NotStarted(" ".join(reasons))
        self._offset = await self._link.offset()
        if status.in_work_coordinates:  # of whichever system was in use
            await self._link.send("G54")
            status = await self._link.status()
        return machine, self._position(status)

    def _position(self, status: Status) -> Point:
        x, y = status.position
        return (x + self._offset[0], y + self._offset[1]) if status.in_work_coordinates else (x, y)

    def _in_work(self, point: Point) -> Point:
        return point[0] - self._offset[0], point[1] - self._offset[1]

    def _rapid(self, point: Point) -> str:
        return Move("G0", point, self._in_work(point)).line((0, 0))

    async def _travel(self, *points: Point) -> None:
        """Move with the beam off, and return once the head has arrived."""
        for line in (_MODES, *map(self._rapid, points), "G4P0.01"):
            await self._link.send(line)
        # A reset releases that last `ok` too, so only the position proves that everything before it was done.
        while (status := await self._link.status()).state == "Run":  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)
        if status.state != "Idle" or math.dist(self._position(status), points[-1]) > _SAME_PLACE:
            raise MachineFault(f"The head did not arrive: the laser reports {status.state} at {status.position}.")


def _grown(area: WorkArea) -> WorkArea:
    (left, right), (front, back) = area.x, area.y
    return WorkArea(x=(left - _SAME_PLACE, right + _SAME_PLACE), y=(front - _SAME_PLACE, back + _SAME_PLACE))


def _capped(steps: Sequence[Step], machine: Mapping[int, float]) -> str:
    """What GRBL would acknowledge and then silently lower."""
    cuts = [step for step in steps if isinstance(step, Move) and step.motion != "G0"]
    if (power := max(move.power for move in cuts)) > machine[30]:
        return f"S{power:g} is above the laser's full power of {machine[30]:g} ($30)."
    if (feed := max(move.feed for move in cuts)) > (fastest := min(machine[110], machine[111])):
        return f"F{feed:g} is above the laser's top speed of {fastest:g} mm/min ($110, $111)."
    return ""


DRIVER = GrblDriver
