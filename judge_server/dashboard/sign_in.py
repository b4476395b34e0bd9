"""Pages need the hub's token. The link that `serve` prints trades it for a cookie."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from judge_server.access import bearer_token
from judge_server.hub.tokens import Tokens, same
from judge_server.web import page

_COOKIE_SECONDS = 30 * 24 * 3600

router = APIRouter(include_in_schema=False)


class NotSignedIn(Exception):
    pass


def _cookie(tokens: Tokens) -> tuple[str, str]:
    # Browsers share cookies among a host's ports. So each hub has its own name, and the value opens only pages.
    return f"hive-{tokens.derive('cookie name')[:8]}", tokens.derive("pages")


async def require_owner(request: Request) -> None:
    """A dependency that admits the hub's own token, as a bearer or by way of the cookie. An agent's is refused."""
    tokens = request.app.state.hub.tokens
    name, value = _cookie(tokens)
    if not same(request.cookies.get(name, ""), value) and not same(bearer_token(request), tokens.owner):
        raise NotSignedIn


def ask_for_token(request: Request, _: Exception) -> Response:
    response = page("sign_in.html", "judge_server.dashboard", refused="token" in request.query_params)
    response.status_code = 401
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


@router.get("/")
async def sign_in(request: Request, token: str | None = None) -> Response:
    response, tokens = RedirectResponse("/dashboard", 303), request.app.state.hub.tokens
    if token is not None:
        if not same(token.strip(), tokens.owner):
            raise NotSignedIn
        for path in request.app.state.pages:
            response.set_cookie(*_cookie(tokens), max_age=_COOKIE_SECONDS, path=path, httponly=True, samesite="lax")
    return response
