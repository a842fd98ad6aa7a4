"""Runs a command until it is done or told to end."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress

from dialin.controller import logs
from dialin.controller.errors import SetupError
from dialin.drivers.errors import MachineError

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


def run_until_ended(work: Coroutine[None, None, None]) -> bool:
    """Whether it ran to its end. The first signal cancels it; later ones must not cut short its leaving the machine."""
    logs.configure()
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:  # aiomqtt needs this loop on Windows
        loop = runner.get_loop()
        task = loop.create_task(work)
        ending = False

        def end(*_: object) -> None:
            nonlocal ending
            if not ending:
                ending = True
                loop.call_soon_threadsafe(task.cancel)

        ours = [number for number in _ENDINGS if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, end) for number in ours}  # nohup's choice stands
        try:
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(task)
        except MachineError as error:
            raise SetupError(str(error)) from error
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
    return not ending


async def forever() -> None:
    await asyncio.Event().wait()
