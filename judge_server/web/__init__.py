"""One template and one stylesheet for every page. Pages have no build step and load nothing from the network."""

from functools import cache
from pathlib import Path

from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

STATIC_DIR = Path(__file__).parent / "static"

# No inline script or style runs, so text that slipped into a page as markup still could not act.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@cache
def templates(package: str = __name__) -> Environment:
    """The templates in `package`'s `templates` folder. They can extend `base.html`, and values are escaped."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.loader = ChoiceLoader([PackageLoader(package), PackageLoader(__name__)])
    return environment


def page(template: str, package: str = __name__, /, **values: object) -> HTMLResponse:
    return HTMLResponse(templates(package).get_template(template).render(values), headers=_HEADERS)
