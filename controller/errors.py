"""Errors, named by who must act. Each message is fit to show as it is."""


class DialinError(Exception):
    """Shown as one message, with no traceback."""


class SetupError(DialinError):
    """The engineer must fix a profile, an option, a port or a folder."""


class Stale(DialinError):
    """The tablet's screen was out of date."""


class Refused(DialinError):
    """The operator must do something else first."""


class Invalid(DialinError):
    """The request makes no sense."""


class NotFound(DialinError):
    """The request names something that does not exist."""


class StorageError(DialinError):
    """The journal cannot be read or written."""


class EngineError(DialinError):
    """The numerical engine gave no result."""
