"""Every error that hive-judge raises on purpose descends from `HiveError`."""


class HiveError(Exception):
    """Its message names the cause and is fit to show to a person."""


class InvalidInput(HiveError, ValueError):
    """An argument or a file is malformed, or past a stated limit."""


class JudgeError(HiveError):
    """The judge was slow, down, or gave a malformed answer."""


class JudgeTimeout(JudgeError):
    """The judge did not answer before the deadline."""


class NotFound(HiveError, LookupError):
    """There is no such board, note, assignment or artifact, or the caller may not know of it."""


class UnknownAgent(NotFound):
    """No agent of that name has joined."""


class Forbidden(HiveError):
    """This agent may not do that."""


class OutOfSteps(Forbidden):
    """The worker has used up the steps of its assignment."""


class Archived(Forbidden):
    """The run is archived on its hub, and can only be read."""


class BoardError(HiveError):
    """The board cannot be read or written: it is closed, damaged, of a newer format, or the disk is full."""


class FocusWarning(UserWarning):
    """Two agents' focuses are too alike for the judge to tell apart."""
