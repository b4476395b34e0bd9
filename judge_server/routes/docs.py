"""The OpenAPI description as a page that needs no network and no script."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from judge_server.web import page

router = APIRouter(include_in_schema=False)


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    return page("docs.html", spec=request.app.openapi(), base_url=str(request.base_url).rstrip("/"))
