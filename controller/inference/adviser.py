"""Proposals and recommendations for one campaign, with the chains carried from each to the next."""

import asyncio

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.evidence import gather
from dialin.controller.errors import EngineError
from dialin.controller.inference import jobs
from dialin.controller.inference.engine import Engine


class Adviser:
    def __init__(self, campaign: Campaign, engine: Engine) -> None:
        self._campaign = campaign
        self._engine = engine
        self._chains: bytes | None = None
        self._recommended: tuple[int, jobs.Recommended] | None = None
        self._turn = asyncio.Lock()  # so that many tablets cost one job, and it starts from the newest chains

    async def propose(self) -> jobs.Proposed:
        async with self._turn:
            try:
                proposed = await self._engine.run(jobs.propose, gather(self._campaign), self._chains)
            except EngineError:
                self._chains = None  # in case they are the cause
                raise
            self._chains = proposed.chains
            return proposed

    async def recommend(self) -> jobs.Recommended:
        async with self._turn:
            revision = self._campaign.revision
            if self._recommended is None or self._recommended[0] != revision:
                if not self._campaign.standing:
                    return jobs.Recommended(self._campaign.definition.campaign.criteria or 1, [])
                evidence = gather(self._campaign)
                self._recommended = revision, await self._engine.run(jobs.recommend, evidence, self._chains)
            return self._recommended[1]
