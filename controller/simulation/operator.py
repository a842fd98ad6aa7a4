"""The simulated operator, who works the service over HTTP as a tablet does, and looks at the simulator's parts."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import httpx
import numpy as np

from dialin.controller.api.schemas import History, MachineState, Question, Recommendation, Step
from dialin.controller.errors import DialinError
from dialin.controller.simulation.demo import Demo
from dialin.controller.simulation.judge import judge
from dialin.controller.simulation.truth import Truth
from dialin.drivers.simulators.base import SimulatedPart

PATIENCE_S = 60  # for a fault to pass


async def play(demo: Demo, answers: int, seed: int, on_answer: Callable[[int], None]) -> dict[str, float | None]:
    """Answer until the campaign has `answers`, and sum it up."""
    async with httpx.AsyncClient(base_url=f"{demo.address}/api", timeout=None, trust_env=False) as client:
        operator = Operator(demo, client, seed, on_answer)
        return await operator.sum_up(await operator.work_until(answers))


class Operator:
    def __init__(self, demo: Demo, client: httpx.AsyncClient, seed: int, on_answer: Callable[[int], None]) -> None:
        self._demo, self._client, self._seed, self._on_answer = demo, client, seed, on_answer
        self._machine = f"/machines/{demo.profile.id}"
        self._truth = Truth(demo.simulator.process, demo.profile.job)
        self._revision = 0  # of the last reply: states from before it are out of date
        self._answered_at: float | None = None
        self._waits: list[float] = []  # from each answer until there is something to do again

    async def work_until(self, answers: int) -> MachineState:
        progress, progressed_at = None, time.monotonic()
        async with self._client.stream("GET", f"{self._machine}/events") as events:
            async for line in events.aiter_lines():
                if not line.startswith("data:"):
                    continue
                state = MachineState.model_validate_json(line.removeprefix("data:"))
                if state.revision < self._revision:
                    continue
                if self._answered_at is not None and state.phase != "thinking":
                    self._waits.append(time.perf_counter() - self._answered_at)
                    self._answered_at = None
                if state.campaign.answers >= answers:
                    return state
                if (state.campaign.answers, state.campaign.parts) != progress or not state.engine.ready:
                    progress, progressed_at = (state.campaign.answers, state.campaign.parts), time.monotonic()
                elif (trouble := state.link_problem or state.notice) and time.monotonic() - progressed_at > PATIENCE_S:
                    raise DialinError(f"The simulated operator gave up. {trouble}")
                await self._act(state)
        raise DialinError("The service ended before the simulated operator did.")

    async def sum_up(self, state: MachineState) -> dict[str, float | None]:
        reply = await self._get(f"/campaigns/{state.campaign.id}/recommendation")
        recommended = [{s.name: s.value for s in r.settings} for r in Recommendation(**reply).recipes]
        start = self._demo.profile.job.start
        offered = recommended or ([start] if start else [])
        return {
            "answers": state.campaign.answers,
            "parts": state.campaign.parts,
            "regret_start": round(self._truth.regret([start]), 4) if start else None,
            "regret": round(self._truth.regret(offered), 4) if offered else None,
            "wait_median_s": round(statistics.median(self._waits), 4) if self._waits else 0.0,
        }

    async def _act(self, state: MachineState) -> None:
        if state.step:
            await self._tap(f"{self._machine}/steps", step=state.step.id, reply=await self._reply(state, state.step))
        elif "resume" in state.actions:
            await self._tap(f"/campaigns/{state.campaign.id}/resume")
        elif state.phase == "checked":
            await self._tap(f"/campaigns/{state.campaign.id}/replan")
        elif state.question:
            await self._answer(state, state.question)
        elif state.phase == "ready" and "arm" in state.actions:
            await self._tap(f"{self._machine}/arm")
        elif state.round and "start" in state.actions:
            await self._tap(f"{self._machine}/start", round=state.round.id)

    async def _reply(self, state: MachineState, step: Step) -> str:
        """A part that was cut short is thrown away, and blamed on its settings only if they do fail."""
        if step.kind != "outcome":
            return "done"
        assert step.part
        (part,) = await self._look_at(state, [step.part])
        return "failed" if part.failed else "mishap"

    async def _answer(self, state: MachineState, question: Question) -> None:
        rng = np.random.default_rng([self._seed, state.campaign.answers])
        seen = await self._look_at(state, [part.code for part in question.parts])
        parts = dict(zip((part.id for part in question.parts), seen, strict=True))
        said = judge(question.kind, parts, self._truth, rng)
        if question.outcome and "values" in said:
            said["values"] = {id: self._measure(parts[id], question.outcome.name) for id in said["values"]}
        started = time.perf_counter()
        path = f"/campaigns/{state.campaign.id}/answers"
        if after := await self._tap(path, question=question.id, showing=question.showing, **said):
            self._answered_at = started
            self._on_answer(after.campaign.answers)

    def _measure(self, part: SimulatedPart, outcome: str) -> float:
        if outcome not in part.measurements:
            raise DialinError(f"The simulated operator cannot measure {outcome}.")
        return part.measurements[outcome]

    async def _look_at(self, state: MachineState, codes: list[str]) -> list[SimulatedPart]:
        # The simulator needs a part's recipe to make it again after a restart.
        seen = []
        for code in codes:
            history = History(**await self._get(f"/campaigns/{state.campaign.id}/history?code={code}"))
            part = next(part for part in history.parts if part.code == code)
            seen.append(self._demo.simulator.part(code, (part.actual or part.planned) | part.conditions))
        return seen

    async def _tap(self, path: str, **body: object) -> MachineState | None:
        """The state after it; none if the screen had moved on, in which case a newer state is on its way."""
        response = await self._client.post(path, json=body)
        if response.status_code == httpx.codes.CONFLICT:
            return None
        state = MachineState(**_body(response))
        self._revision = state.revision
        return state

    async def _get(self, path: str) -> Any:
        return _body(await self._client.get(path))


def _body(response: httpx.Response) -> Any:
    if response.is_error:
        raise DialinError(f"The service refused the simulated operator: {response.text}")
    return response.json()
