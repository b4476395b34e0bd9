"""Independent agents on isolated git refs, reconciled by a judge."""

from hive_panel.drivers import judge_prompt
from hive_panel.errors import PanelError, PromotionRefused, RunExists, RunIsLive, RunNotFound
from hive_panel.panel import Panel, Removal
from hive_panel.promotion import Landing
from hive_panel.status import RunStatus, SeatStatus

__all__ = [
    "Landing",
    "Panel",
    "PanelError",
    "PromotionRefused",
    "Removal",
    "RunExists",
    "RunIsLive",
    "RunNotFound",
    "RunStatus",
    "SeatStatus",
    "judge_prompt",
]
