"""One connection to a broker. It is never reused: a reused client sends again what had timed out."""

import asyncio
import logging
import os
import secrets
import socket
import ssl
from collections.abc import Callable, Iterable

import aiomqtt

from dialin.drivers.errors import LinkError, ProfileError
from dialin.drivers.interface import honour_cancellation
from dialin.drivers.mqtt.config import MqttConfig

_QUEUED = 10_000  # incoming messages; the library's default has no limit
_KEEPALIVE_S = 5
_TASKS: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references
_LOGGER = logging.getLogger(__name__)
_LOGGER.setLevel(logging.CRITICAL)  # each failure is reported once, by us


def _password(config: MqttConfig) -> str | None:
    if config.password_env:
        if config.password_env not in os.environ:
            # The name is not repeated, as someone may have put the password itself there.
            raise ProfileError("machine.password_env: the environment has no variable of that name")
        return os.environ[config.password_env]
    if config.password_file:
        try:
            return config.password_file.read_text(encoding="utf-8-sig").rstrip("\r\n")
        except OSError as error:
            raise ProfileError(f"machine.password_file: cannot read {config.password_file}: {error.strerror}") from None
        except UnicodeError:
            raise ProfileError(f"machine.password_file: save {config.password_file} as UTF-8") from None
    return None


def _tls_context(config: MqttConfig) -> ssl.SSLContext | None:
    if not config.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        if config.cert_file:
            context.load_cert_chain(config.cert_file, config.key_file, password="")  # never prompts
    except OSError as error:
        raise ProfileError(f"machine.ca_file, cert_file or key_file cannot be loaded: {error.strerror}") from None
    return context


class Session:
    """Topics are given and reported without the profile's prefix. `on_message` gets topic, payload and `retained`."""

    def __init__(
        self,
        config: MqttConfig,
        on_message: Callable[[str, bytes, bool], None],
        on_lost: Callable[[str], None],
        will: aiomqtt.Will | None = None,
    ) -> None:
        self._prefix, self._on_message, self._on_lost = config.prefix, on_message, on_lost
        self._where = f"the broker at {config.host}:{config.broker_port}"
        self._opened: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._listening: asyncio.Task[None] | None = None
        self._client = aiomqtt.Client(
            config.host,
            config.broker_port,
            username=config.username,
            password=_password(config),
            identifier=f"dialin{secrets.token_hex(8)}",  # an id that is in use would evict its owner
            clean_session=True,
            will=will,
            keepalive=_KEEPALIVE_S,
            timeout=config.timeout_s,
            tls_context=_tls_context(config),
            max_queued_incoming_messages=_QUEUED,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_LOGGER,
        )

    async def open(self, topics: Iterable[str]) -> None:
        task = asyncio.create_task(self._run())
        _TASKS.add(task)
        task.add_done_callback(_TASKS.discard)
        await self._opened
        await self.subscribe(topics)

    async def close(self) -> None:
        self._opened.cancel()
        if listening := self._listening:
            self._listening = None
            listening.cancel()
            await asyncio.wait([listening])

    async def subscribe(self, topics: Iterable[str]) -> None:
        if not (wanted := [(self._prefix + topic, 0) for topic in sorted(set(topics))]):
            return
        try:
            granted = await self._client.subscribe(wanted)
        except aiomqtt.MqttError as error:
            raise LinkError(f"Cannot subscribe at {self._where}: {error}.") from None
        honour_cancellation()
        for (topic, _), code in zip(wanted, granted, strict=False):
            if code not in (0, 1, 2):
                raise LinkError(f"Reading {topic} is not allowed by {self._where}. Check this user's rights there.")

    async def publish(self, topic: str, payload: str | bytes, *, qos: int = 0, retain: bool = False) -> None:
        try:
            await self._client.publish(self._prefix + topic, payload, qos=qos, retain=retain)
        except aiomqtt.MqttError as error:
            raise LinkError(f"Cannot publish to {self._where}: {error}.") from None
        finally:
            honour_cancellation()

    async def _run(self) -> None:
        """It is never cancelled while connecting: that goes on in a thread, and would leave a connection behind."""
        try:
            async with self._client:
                if self._opened.cancelled():
                    return
                self._listening = asyncio.current_task()
                self._opened.set_result(None)
                async for message in self._client.messages:
                    self._on_message(message.topic.value.removeprefix(self._prefix), message.payload, message.retain)
        except (aiomqtt.MqttError, ValueError) as error:
            if not self._opened.done():
                self._opened.set_exception(LinkError(f"Cannot connect to {self._where}: {error}. {_advice(error)}"))
        finally:
            if self._listening:
                self._on_lost(f"The connection to {self._where} was lost.")


def _advice(error: Exception) -> str:
    if isinstance(error, aiomqtt.MqttCodeError):
        return "Check username and the password."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "Check that ca_file holds the authority of its certificate, and that host is the name on it."
    return "Check that it is running, and host, port and tls in the profile."
