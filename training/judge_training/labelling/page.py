"""The labelling page."""

import secrets
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, RedirectResponse

from hive_client.errors import HiveError
from judge_server.access import Access
from judge_server.app import guarded_app
from judge_server.web import page
from judge_training.labelling import wording
from judge_training.labelling.session import Session
from judge_training.runs.slots import spelt

_STATIC = Path(__file__).parent / "static"


def label_app(session: Session) -> tuple[FastAPI, str]:
    """The app, and the page's path. The path is a secret, since other users of this machine can reach the port."""
    root = f"/{secrets.token_urlsafe(16)}"
    # The routes are coroutines, so that they run one at a time.
    router = APIRouter(prefix=root, include_in_schema=False)

    def show(problem: str = "") -> Response:
        slot = session.current()
        values = {"root": root, "session": session, "slot": slot, "problem": problem}
        response = page("label.html", __package__, wording=wording, spelt=spelt, **values)
        response.headers["Cache-Control"] = "no-store"
        response.status_code = 409 if problem else 200
        return response

    @router.get("/")
    async def question() -> Response:
        return show()

    @router.get("/static/{name}")
    async def static(name: Literal["label.css", "label.js"]) -> Response:
        return FileResponse(_STATIC / name)

    @router.post("/answer/{id}/{label}")
    async def answer(id: str, label: str) -> Response:
        slot = session.current()
        if slot is None or wording.slot_id(slot) != id:
            return show("That question is no longer the current one, so the answer was not used.")
        try:
            session.answer(slot, wording.parse_label(slot.question, label))
        except (HiveError, OSError) as error:
            return show(f"Not saved: {error}")
        return RedirectResponse(f"{root}/", 303)

    @router.post("/undo/{count}")
    async def undo(count: int) -> Response:
        try:
            if count == len(session.steps):
                session.undo()
        except (HiveError, OSError) as error:
            return show(f"Not undone: {error}")
        return RedirectResponse(f"{root}/", 303)

    app = guarded_app(Access())
    app.include_router(router)
    return app, f"{root}/"
