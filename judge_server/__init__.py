"""The judge: its model runtime, and the HTTP server around it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from judge_server.model.judge import LocalJudge

__all__ = ["LocalJudge"]


def __getattr__(name: str) -> Any:
    # Loaded on first use: most of this package has no need of onnxruntime.
    if name == "LocalJudge":
        from judge_server.model.judge import LocalJudge

        return LocalJudge
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
