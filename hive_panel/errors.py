"""What the panel refuses, and why."""

from hive_client.errors import HiveError


class PanelError(HiveError):
    """The panel could not do what was asked. Nothing was lost."""


class RunExists(PanelError):
    """The run id is taken."""


class RunNotFound(PanelError):
    """No run has this id."""


class RunIsLive(PanelError):
    """Another launcher holds the run."""


class PromotionRefused(PanelError):
    """`agent-work` was left as it is."""
