"""The hub's runs, live, in the browser."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from judge_server.dashboard import routes, sign_in
from judge_server.dashboard.sign_in import require_owner

__all__ = ["mount_dashboard", "require_owner"]


def mount_dashboard(app: FastAPI) -> None:
    """Add the pages to an app that has a hub.

    Other pages join by taking `require_owner` as a dependency, and adding their path and title to `app.state.pages`.
    """
    app.state.pages = {"/dashboard": "Runs"}
    app.mount("/dashboard/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_exception_handler(sign_in.NotSignedIn, sign_in.ask_for_token)
    app.include_router(sign_in.router)
    app.include_router(routes.router)
