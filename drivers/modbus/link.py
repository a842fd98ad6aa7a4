"""One Modbus connection: no repeated write, no silent reconnection, no late reply taken for a later request's."""

import asyncio
import errno
import logging
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Literal

from pymodbus.client import AsyncModbusSerialClient, AsyncModbusTcpClient
from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusException
from pymodbus.pdu import ModbusPdu, PDUexception
from pymodbus.pdu import data_message as pdus

from dialin.drivers.errors import LinkError, MachineFault, Stopped
from dialin.drivers.modbus.config import BIT_AREAS, Area, ModbusConfig, Place

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # each failure is reported once, by us

Client = AsyncModbusTcpClient | AsyncModbusSerialClient

_READS: dict[Area, type[pdus.PDUreadHoldingRegisters | pdus.PDUreadCoils]] = {
    "holding": pdus.PDUreadHoldingRegisters,
    "input": pdus.PDUreadInputRegisters,
    "coil": pdus.PDUreadCoils,
    "discrete": pdus.PDUreadDiscreteInputs,
}
_TURNAROUND_S = 0.05  # how long a stop leaves a two-wire line to a reply that may be on its way
_GIVEN_UP = 20  # in timeouts: a reply that has not come by then never will
_BUSY, _NO_PATH, _NO_TARGET = 6, 10, 11  # exception codes
_REFUSALS = {
    1: "it does not have this function",
    2: "it has no such address",
    3: "it does not accept the value",
    4: "it has failed",
    6: "it is busy",
}


class NoReply(LinkError):
    """The request may or may not have been carried out."""


class Rejected(MachineFault):
    """The device answered with an exception code."""

    def __init__(self, place: Place, code: int) -> None:
        why = _REFUSALS.get(code, "no reason known")
        super().__init__(f"The machine refused {place.area} {place.address} (from 0): {why} (exception {code}).")
        self.code = code

    @property
    def had_no_effect(self) -> bool:
        return self.code in (1, 2, 3, 6)


class Link:
    def __init__(
        self,
        config: ModbusConfig,
        on_lost: Callable[[str], None],
        trace: Callable[[Literal["sent", "received"], str], None],
    ) -> None:
        self._config, self._on_lost, self._trace = config, on_lost, trace
        self._where = config.serial_port or f"{config.host}:{config.port}"
        self._client: Client | None = None
        self._turn = asyncio.Lock()
        self._urgent: asyncio.Task[object] | None = None
        # RTU only. Replies carry no transaction id, so only the function code tells a late one from a new one.
        self._unanswered: list[tuple[int, float]] = []  # function code and time, oldest first
        self._silent_until = 0.0
        self._frame_gap_s = max(3.5 * 11 / config.baud, 0.00175)

    async def connect(self) -> None:
        client = self._new_client()
        try:
            async with asyncio.timeout(self._config.timeout_s):
                # The client's own connect() hides why it failed.
                client.ctx.transport, _ = await client.ctx.call_create()
        except Exception as error:  # pyserial also raises ValueError and termios.error
            raise LinkError(f"Cannot reach the machine at {self._where}: {self._explain(error)}") from None
        self._client = client
        await asyncio.sleep(0)  # the serial transport starts reading on the loop's next turn

    def close(self) -> None:
        if client := self._client:
            self._abandon(LinkError(f"The connection to {self._where} was closed."))
            self._client = None
            client.close()

    @asynccontextmanager
    async def overtaking(self) -> AsyncIterator[None]:
        """Only this task's requests go out. Any other, also one that is waiting for its reply, raises `Stopped`."""
        self._urgent = asyncio.current_task()
        self._abandon(Stopped("The machine was stopped."))
        try:
            yield
        finally:
            self._urgent = None

    async def read(self, place: Place) -> list[int]:
        """Asks a second time if need be: one garbled frame must not end a run of hours."""
        try:
            return await self._read(place)
        except Rejected as error:
            if error.code != _BUSY:
                raise
            await asyncio.sleep(self._config.poll_s)
        except NoReply:
            pass
        return await self._read(place)

    async def _read(self, place: Place) -> list[int]:
        reply = await self._request(place, self._reading(place))
        words = list(map(int, reply.bits[: place.size])) if place.area in BIT_AREAS else reply.registers
        if len(words) != place.size:
            raise LinkError(f"{self._where} sent {len(words)} values where {place.size} were asked for.")
        return words

    async def write(self, place: Place, words: list[int]) -> None:
        address, unit = place.address, self._config.unit
        request: ModbusPdu
        if place.area == "coil":
            request = pdus.PDUwriteSingleCoil(True, unit, address=address, bits=[bool(words[0])])
        elif len(words) == 1 and not self._config.only_function_16:
            request = pdus.PDUwriteSingleRegister(True, unit, address=address, registers=words)
        else:
            request = pdus.PDUwriteMultipleRegisters(True, unit, address=address, registers=words)
        is_stop = self._urgent is not None and self._urgent is asyncio.current_task()
        if (await self._request(place, request, is_stop)).address != address:
            raise LinkError(f"{self._where} acknowledged another address than the one that was written.")

    def _reading(self, place: Place) -> ModbusPdu:
        return _READS[place.area](True, self._config.unit, address=place.address, count=place.size)

    async def _request(self, place: Place, request: ModbusPdu, is_stop: bool = False) -> Any:
        async with self._turn:
            while self._unanswered and not is_stop and request.function_code in (awaited := self._awaited()):
                await self._flush(request.function_code, awaited)
            reply = await self._exchange(request)
        if isinstance(reply, PDUexception):
            # pymodbus makes up a refusal for a reply that it cannot decode. A device's own code is a plain int.
            if isinstance(reply.exception_code, ExcCodes):
                raise NoReply(self._no_reply())
            if reply.exception_code in (_NO_PATH, _NO_TARGET):
                raise NoReply(f"The gateway at {self._where} cannot reach unit {self._config.unit}.")
            raise Rejected(place, reply.exception_code)
        return reply

    def _awaited(self) -> list[int]:
        """The function codes of the replies that may still come."""
        given_up = time.monotonic() - _GIVEN_UP * self._config.timeout_s
        self._unanswered = [request for request in self._unanswered if request[1] > given_up]
        return [function for function, _ in self._unanswered]

    async def _flush(self, function: int, awaited: list[int]) -> None:
        """A device answers in order, so its reply to a later read of another kind rules out a late one."""
        earlier = awaited[: len(awaited) - awaited[::-1].index(function)]
        others = [area for area, kind in _READS.items() if kind.function_code != function]
        area = min(others, key=lambda area: earlier.count(_READS[area].function_code))
        await self._exchange(self._reading(Place(area, 0, 1)))

    async def _exchange(self, request: ModbusPdu) -> ModbusPdu:
        """Not the client's `execute`, which repeats writes, reconnects unasked, and may keep a stop waiting."""
        if self._silent_until and (pause := self._silent_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        if self._urgent and self._urgent is not asyncio.current_task():
            raise Stopped("The machine was stopped.")
        if self._client is None or not self._client.connected:
            raise LinkError(f"The connection to {self._where} was lost.")
        wire, loop = self._client.ctx, self._client.ctx.loop
        if self._config.serial_port:
            self._unanswered.append((request.function_code, time.monotonic()))
            self._silent_until = time.monotonic() + _TURNAROUND_S
        request.transaction_id = wire.getNextTID()
        wire.recv_buffer, wire.response_future = b"", loop.create_future()
        wire.pdu_send(request)
        timer = loop.call_later(self._config.timeout_s, self._give_up)
        try:
            reply = await wire.response_future
        finally:
            timer.cancel()
        if self._config.serial_port:
            self._silent_until = time.monotonic() + self._frame_gap_s
            oldest = [sent for sent, _ in self._unanswered].index(request.function_code)  # it may be that one's reply
            del self._unanswered[: oldest + 1]
        return reply

    def _give_up(self) -> None:
        self._abandon(NoReply(self._no_reply()))

    def _abandon(self, error: Exception) -> None:
        if self._client and not (reply := self._client.ctx.response_future).done():
            reply.set_exception(error)
            reply.exception()  # nobody may be waiting for it

    def _new_client(self) -> Client:
        config = self._config

        def on_connection(connected: bool) -> None:
            if not connected and self._client is client:
                reason = f"The connection to {self._where} was lost."
                self._abandon(LinkError(reason))
                self._on_lost(reason)

        def on_packet(sending: bool, data: bytes) -> bytes:
            self._trace("sent" if sending else "received", data.hex(" "))
            return data

        common: dict[str, Any] = {
            "reconnect_delay": 0,
            "trace_connect": on_connection,
            "trace_packet": on_packet if config.log_traffic else None,
        }
        client: Client
        if config.serial_port:
            client = AsyncModbusSerialClient(
                config.serial_port,
                baudrate=config.baud,
                parity=config.parity[0].upper(),
                stopbits=config.stop_bits,
                handle_local_echo=config.local_echo,
                **common,
            )
        else:
            client = AsyncModbusTcpClient(config.host or "", port=config.port, **common)
        decode = client.ctx.callback_data

        def on_data(data: bytes, addr: tuple[Any, ...] | None = None) -> int:
            try:
                return decode(data, addr)
            except ModbusException:  # a malformed reply, which would reach the event loop and close the connection
                self._give_up()
                return len(data)

        client.ctx.callback_data = on_data  # type: ignore[method-assign]
        return client

    def _no_reply(self) -> str:
        config = self._config
        hint = f"unit = {config.unit}"
        if config.serial_port:
            hint += f', baud = {config.baud}, parity = "{config.parity}", local_echo, and the A and B wires'
        return f"No valid reply from {self._where} within {config.timeout_s:g} s. Check the power, {hint}."

    def _explain(self, error: Exception) -> str:
        number = getattr(error, "errno", None) or 0
        if not self._config.serial_port:
            cause = os.strerror(number) if number > 0 else str(error) or "no answer"
            return f"{cause}. Check that it is on, and host and port in the profile."
        return {
            errno.EACCES: "no permission. Add this user to the port's group (usually dialout), and sign in again.",
            errno.ENOENT: "there is no such port. Check the cable, and serial_port in the profile.",
            errno.EAGAIN: "another program is using the port.",
            errno.EBUSY: "another program is using the port.",
        }.get(number, f"{error}. Check serial_port, baud and parity in the profile.")
