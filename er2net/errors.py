"""The error that users can act on."""


class Er2netError(Exception):
    """Bad input or settings. The message names the cause, so commands print it without a traceback."""


class RefusedCaptures(Er2netError):
    """The pairs themselves are at fault, so trying again cannot help until they change."""
