"""Viewers look and stop; operators also judge and start; engineers also change campaigns, limits and devices."""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["viewer", "operator", "engineer"]
ROLES: tuple[Role, ...] = get_args(Role)

# A route declares who may use it with `openapi_extra=OPERATOR`. One that does not is closed to everybody.
ROLE_KEY = "x-role"
ANYONE = {ROLE_KEY: "anyone"}
VIEWER = {ROLE_KEY: "viewer"}
OPERATOR = {ROLE_KEY: "operator"}
ENGINEER = {ROLE_KEY: "engineer"}


@dataclass(frozen=True)
class Caller:
    id: str
    name: str  # who the journal says acted
    role: Role

    def ranks(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


THIS_COMPUTER = Caller("local", "this computer", "engineer")  # on loopback, where nobody signs in
