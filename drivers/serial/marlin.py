"""Filament printers that run Marlin 2. The recipe is pushed and read back, and then the part's G-code is streamed."""

import re
from collections.abc import Collection, Mapping, Sequence

from dialin.drivers.config import Limits, Recipe, Value
from dialin.drivers.errors import LinkError, NotApplied, NotStarted, ProfileError
from dialin.drivers.interface import Capabilities, Driver, Finding, Job, Outcome
from dialin.drivers.serial.marlin_config import KINDS, Kind, MarlinConfig
from dialin.drivers.serial.marlin_link import MarlinLink

_REACHED = 4.0  # °C; Marlin itself ends a wait within 3
_COOL = ("M104 S0", "M140 S0")
_UNKNOWN = "Unknown command"
_SPOILED = re.compile(rf'cold extrusion prevented|too long extrusion prevented|{_UNKNOWN}: ?"(N\d+ )?G')
# Temperatures are not pushed like the rest, or putting back or adopting a recipe would leave a heater on.
_IN_JOB = ("hotend", "bed", "fan", "template")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


class MarlinDriver(Driver[MarlinConfig]):
    config_model = MarlinConfig

    def __init__(self, config: MarlinConfig) -> None:
        super().__init__(config)
        self._link = MarlinLink(config, self.trace, lambda reason: self.on_lost(reason), self._watch)
        self._working = False  # heating or printing for us; stays set when that is cancelled, for `stop` to see
        self._hot = False  # heated for a part that has not begun
        self._spoiled: str | None = None

    @property
    def capabilities(self) -> Capabilities:
        settings = self.config.settings
        in_job = frozenset(name for name, setting in settings.items() if setting.kind in _IN_JOB)
        written = frozenset(settings) - in_job
        return Capabilities(
            start=True,
            stop=True,
            sees_end=True,
            written=written,
            readable=frozenset(name for name in written if settings[name].read_back),
            in_job=in_job,
            measurements=("print_time",),
            confirm=("The bed is clear.",),
        )

    def _watch(self, line: str) -> None:
        if _SPOILED.search(line):
            self._spoiled = self._spoiled or f"The printer skipped some of the part: {line[:120]!r}."

    async def connect(self) -> None:
        self._working = False
        await self._link.open()

    async def close(self) -> None:
        await self._link.port.close()

    async def heartbeat(self, armed: bool) -> None:
        await (self.stop() if self._hot and not armed else self._link.heartbeat())

    async def stop(self) -> None:
        """A halt (M112) needs a reset afterwards, so a printer that is not working for us is only told to rest."""
        self._hot = False
        await (self._link.halt() if self._working and self.config.stop == "halt" else self._link.cancel())
        self._working = False

    async def write(self, values: Recipe) -> None:
        settings = self.config.settings
        try:
            commands = {n: f"{self._kind(n).code} {settings[n].word(value)}" for n, value in values.items()}
        except ValueError as error:
            raise NotApplied(f"Nothing was sent: {error}.") from None
        for name, command in commands.items():
            for line in await self._link.send(command):
                if _UNKNOWN in line or line.removeprefix("echo:").startswith("?"):  # both still get an `ok`
                    raise NotApplied(f"The printer did not take {name} ({command}): {line[:120]!r}.")

    async def read(self, names: Collection[str]) -> dict[str, Value]:
        replies: dict[str, str] = {}
        return {name: (await self._report(name, self._kind(name), replies))[-1] for name in names}

    def _kind(self, name: str) -> Kind:
        return KINDS[self.config.settings[name].kind]

    async def _report(self, name: str, kind: Kind, replies: dict[str, str]) -> list[float]:
        """The numbers of a setting's report: for a heater, its temperature and its target."""
        for query in (kind.query, kind.query, "M503"):  # a reply may be lost, and older builds only list it in M503
            if query not in replies:
                replies[query] = "\n".join(await self._link.send(query))
            if match := re.search(kind.reply, replies[query]):
                return [float(number) for number in match.groups()]
            if _UNKNOWN in replies.pop(query) and query != "M503":
                raise ProfileError(f"machine.settings.{name}: this printer's firmware was built without {query}.")
        raise ProfileError(
            f"machine.settings.{name}: the printer does not report it in answer to {kind.query} or M503. "
            "If its firmware is too old for that, set read_back = false."
        )

    async def prepare(self, jobs: Sequence[Job]) -> None:
        recipe = jobs[0].recipe
        try:
            self.config.check_filling(recipe)
        except ValueError as error:
            raise NotStarted(f"Part {jobs[0].code} cannot be printed: {error}.") from None
        if (name := self.config.named("acceleration")) and (capped := await self._caps(float(recipe[name]))):
            raise NotApplied(capped)
        self._working = self._hot = True
        try:
            await self._heat(self.config.temperatures(recipe))
        except (NotApplied, NotStarted):
            for command in _COOL:
                await self._link.send(command)
            self._working = self._hot = False
            raise
        self._working = False
        await self._link.send("M77")  # waiting for a heater starts the job timer, and M75 would not reset it

    async def _heat(self, targets: Mapping[str, int]) -> None:
        """The bed comes first, as a hot nozzle oozes while it waits."""
        for heater, target in targets.items():
            kind = KINDS[heater]
            await self._link.send(f"{kind.code} S{target}")
            if (taken := (await self._report(heater, kind, {}))[1]) != target:
                raise NotApplied(f"The {heater} was set to {target} °C, but the printer reports {taken:g} °C.")
            await self._link.send(f"{kind.wait} R{target}", slow=True)  # unlike S, R waits for cooling too
            now, _ = await self._report(heater, kind, {})
            if abs(now - target) > _REACHED:  # the wait also ends on a tap at the printer, or when cooling is slow
                raise NotStarted(f"The printer stopped waiting for the {heater} at {now:g} °C, not {target} °C.")

    async def _caps(self, acceleration: float) -> str:
        axes = re.search(r"M201 X([0-9]+)\S* Y([0-9]+)", " ".join(await self._link.send("M201")))
        if axes and acceleration > (limit := min(int(axes[1]), int(axes[2]))):
            return f"The printer would cap an acceleration of {acceleration:g} at its axis limit of {limit} (M201)."
        return ""

    async def start(self, jobs: Sequence[Job]) -> None:
        self._working, self._hot, self._spoiled = True, False, None
        await self._link.send("M75")  # starts the printer's own job timer

    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        for command in self.config.commands(jobs[0].recipe):
            await self._link.send(command, slow=True)
        # `ok` only means queued: M400 waits for the last move. Judging may take hours, so nothing is left hot.
        for command in ("M400", "M77", *_COOL, "M107"):
            await self._link.send(command, slow=True)
        self._working = False
        report = re.search(r"Print time: (.*)", "\n".join(await self._link.send("M31")))
        spans = re.findall(r"([0-9]{1,9})([dhms])", report[1]) if report else []
        seconds = float(sum(int(count) * _SECONDS[unit] for count, unit in spans))
        return [Outcome({"print_time": seconds} if spans else {}, self._spoiled)]

    async def diagnose(self, limits: Mapping[str, Limits]) -> list[Finding]:
        about = "\n".join(await self._link.send("M115"))
        if not (firmware := re.search(r"FIRMWARE_NAME: ?(.*?)(?= [A-Z_]+:|$)", about, re.M)):
            raise LinkError("The machine did not name its firmware in answer to M115. Is it a Marlin printer?")
        findings = [Finding("ok", "firmware", firmware[1])]
        if "Cap:EMERGENCY_PARSER:1" not in about:
            findings.append(Finding("warning", "stop", "built without EMERGENCY_PARSER: a stop may be seen late."))
        replies: dict[str, str] = {}
        for name, setting in self.config.settings.items():
            kind = KINDS.get(setting.kind)
            if kind and (codes := sorted(self.config.codes & {kind.code, kind.wait})):
                findings.append(Finding("ok", "G-code", f"its own {' and '.join(codes)} will set the recipe's {name}"))
            if kind and kind.query and setting.read_back:
                try:
                    value = (await self._report(name, kind, replies))[-1]
                except ProfileError as error:
                    findings.append(Finding("error", name, str(error)))
                    continue
                off = Finding("ok", name, f"off (profile: {limits[name]})")
                findings.append(off if kind.wait and not value else Finding.reading(name, value, limits[name]))
        tuned = self.config.named("acceleration")
        if tuned and (capped := await self._caps(max(map(float, limits[tuned].examples())))):
            findings.append(Finding("error", tuned, capped))
        return findings


DRIVER = MarlinDriver
