import asyncio
import subprocess

import pytest


@pytest.fixture
async def spawn():
    """Starts outside programs, and ends them with the test."""
    processes = []

    async def start(*command):
        processes.append(await asyncio.create_subprocess_exec(*map(str, command), stdout=subprocess.PIPE))
        return processes[-1]

    yield start
    for process in reversed(processes):
        if process.returncode is None:
            process.kill()
        await process.wait()
