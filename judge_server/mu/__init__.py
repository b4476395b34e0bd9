"""The judge as mu and the System One SDKs ask it."""

from judge_server.mu.routes import router

__all__ = ["router"]
