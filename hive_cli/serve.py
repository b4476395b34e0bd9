"""`hive-judge serve`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from hive_cli.hub_options import HomeOption
from hive_cli.judge_options import ModelOption
from hive_cli.output import print_text
from hive_client.errors import InvalidInput

if TYPE_CHECKING:
    from fastapi import FastAPI

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8700,
    model: ModelOption = None,
    home: HomeOption = None,
    bar: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=P",
            help="Override a bar: share, finding, decision, deliver, supersedes_own, supersedes_long, "
            "supersedes_across, supersedes_long_across, contradicts or supports. May be repeated.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also answer to this host name. May be repeated.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Questions answered at once.  [default: one a core, from 2 to 8]")
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Threads for one question.")] = None,
    panel: Annotated[
        Path | None, typer.Option(metavar="REPO", help="Also show the panel runs of this git repository.")
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run the model as replicas on this Ray cluster: HOST:PORT, or auto."),
    ] = None,
    replicas: Annotated[int | None, typer.Option(min=1, help="With --ray: how many.  [default: all that fit]")] = None,
) -> None:
    """Serve the judge, the hub and its dashboard.

    \b
    Example:
      hive-judge serve --port 8700 --bar deliver=0.7
    """
    from judge_server.machine import lasting_objects

    with lasting_objects():
        from judge_server import LocalJudge, serving
        from judge_server.app import create_app
        from judge_server.home import Home
        from judge_server.routes.model import model_router
        from judge_server.switching import ModelSwitch

    bars = dict(map(_parse_bar, bar or ()))
    if replicas and ray is None:
        raise InvalidInput("--replicas needs --ray; without it, --workers sets how many questions are answered at once")
    with serving.listen(host, port) as listener, ExitStack() as stack:
        folder = Home(home)
        access = serving.access_for(listener.getsockname()[0], folder, allow_host or (), host)
        if ray is None:
            models = ModelSwitch(folder, partial(LocalJudge, bars=bars, threads=threads, _rest_helpers=True), model)
        else:
            from judge_server.cluster import deployed

            cluster = stack.enter_context(deployed(ray, folder, count=replicas, threads=threads))
            models, workers = ModelSwitch(folder, partial(cluster.judge, bars=bars), model), workers or cluster.workers
        web_app = create_app(models.first(), folder, access, workers=workers)
        web_app.include_router(model_router(models))
        if panel:
            _mount_panel(web_app, panel)
        name = web_app.state.service.judge.name  # no reference is kept, so that a replaced model is freed
        print_text(f"Serving {name} at {serving.url_of(listener)}, with its state in {folder.path}")
        if access.key is not None:
            print_text(f"Questions need the key in {serving.key_source(folder)}")
        print_text(f"Dashboard: {serving.url_of(listener)}/?token={quote(web_app.state.hub.tokens.owner, safe='')}")
        serving.http_server(web_app).run([listener])


def _mount_panel(web_app: "FastAPI", repo: Path) -> None:
    from hive_panel import Panel
    from hive_panel.page import panel_router
    from judge_server.dashboard import require_owner

    web_app.include_router(panel_router(Panel(repo), require_owner))
    web_app.state.pages["/panel"] = "Panel"


def _parse_bar(setting: str) -> tuple[str, float]:
    name, _, value = setting.partition("=")
    try:
        return name.strip().replace("-", "_"), float(value)
    except ValueError:
        raise InvalidInput(f"--bar takes NAME=PROBABILITY, such as deliver=0.7, not {setting!r}") from None
