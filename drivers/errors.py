"""What can go wrong with a machine, named by who must act. Every message is fit to show to a person."""


class MachineError(Exception):
    """Base of all that the drivers raise on purpose."""


class ProfileError(MachineError):
    """The engineer must act: the profile is wrong, or does not match the machine."""


class LinkError(MachineError):
    """Someone must check the cable or the power: no connection, no reply in time, a garbled reply or a restart."""


class MachineFault(MachineError):
    """The operator must look at the machine: it answers, but reports a fault or refuses."""


class NotApplied(MachineFault):
    """A setting was refused, or read back as something else. Nothing was started."""


class NotStarted(MachineFault):
    """It is certain that the part was not started."""


class StartUnknown(MachineError):
    """A person must say whether the part was made: the start may have arrived, and is never sent again."""


class Refused(MachineError):
    """The caller must act: not armed, busy, a recipe that is not allowed, or a second start. Nothing was sent."""


class Stopped(MachineError):
    """A stop overtook this operation."""
