"""A seeded share of what benchmarks/crashes.py does in full."""

import asyncio
import os
import random
import re
import sys
from contextlib import suppress

import crashing
import httpx
import pytest
from programs import need

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and fork")


async def test_a_kill_loses_no_answer_and_starts_no_part_twice(tmp_path):
    chance = random.Random(0)
    steps = ["after recording start", crashing.AT_THE_MACHINE, "after recording answered"]
    async with crashing.shop_in(tmp_path) as shop:
        await crashing.torment(shop, steps + chance.sample(crashing.STEPS, 3), 3, chance)
    assert min(len(shop.acknowledged), len(shop.starts), shop.asked_about) >= 2


async def test_an_answer_is_synced_before_it_is_acknowledged_and_a_start_before_it_is_sent(tmp_path):
    """A kill spares the system's cache and a power cut does not, so this reads the order of the system calls."""
    trace = tmp_path / "trace"
    calls = "trace=pwrite64,fsync,fdatasync,sendto"
    tracer = [need("strace"), "-f", "--seccomp-bpf", "-y", "-s", "5000", "-e", calls, "-o", trace]
    async with crashing.shop_in(tmp_path) as shop:
        command = [*tracer, sys.executable, crashing.__file__, tmp_path, str(shop.port)]
        service = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        async with crashing.client((await service.stdout.readline()).decode().strip()) as http:
            await shop.check_restart(http, 0)
            with suppress(httpx.TransportError):  # it ends itself at the last step
                await shop.work(http)
        await service.wait()

    written, synced, starts_sent, acknowledged = [], "", 0, set()
    for call in trace.read_text().replace('\\"', '"').splitlines():
        if re.search(r"pwrite64\(\d+<.*journal.sqlite-wal>", call):
            written.append(call)
        elif re.search(r"sync\(\d+<.*journal.sqlite-wal>\) += 0|sync resumed>\) += 0", call):
            synced = "".join(written)
        elif "sendto" in call and r"\1\5\0\0\377\0" in call:  # unit 1, write coil 0, on
            starts_sent += 1
            assert len(set(re.findall(r'"part":"(\w+)","move":"start"', synced))) >= starts_sent
        elif "sendto" in call and (answer := re.search(r'"last_answer":"(\w+)"', call)):
            acknowledged.add(answer[1])
            assert f'"kind":"answered","id":"{answer[1]}"' in synced
    assert (acknowledged, starts_sent) == (shop.acknowledged.keys(), shop.starts.total())
    assert min(len(acknowledged), starts_sent) >= 2
