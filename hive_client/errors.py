"""Every error that hive-judge raises on purpose descends from `HiveError`."""


class HiveError(Exception):
    """Its message names the cause and is fit to show to a person."""


class InvalidInput(HiveError, ValueError):
    """An argument or a file is malformed, or past a stated limit."""


class JudgeError(HiveError):
    """The judge was slow, down, or gave a malformed answer."""
