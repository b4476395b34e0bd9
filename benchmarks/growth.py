"""Whether time and memory grow in step with the input: each job on next to nothing, at its usual size and at ten times.

python benchmarks/growth.py [JOB...] [--scale 2] [--quick]

Time is CPU time, which other work on the machine hardly changes. The dashboard needs the `dev` extra and Chromium.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import growth_inputs as inputs
from measuring import HIVE_JUDGE, Cost, cost_of, print_table, real_server

LEAST = 6


def import_session(folder: Path, size: int) -> Cost:
    return cost_of(*HIVE_JUDGE, "import", inputs.session(folder, size))


def export(folder: Path, size: int) -> Cost:
    return cost_of(*HIVE_JUDGE, "export", inputs.board(folder, size))


def evaluate(folder: Path, size: int) -> Cost:
    return cost_of(*HIVE_JUDGE, "eval", inputs.labelled_run(folder, size))


def panel(folder: Path, size: int) -> Cost:
    """A whole run, whose agents only copy a file: what grows is the brief and the reconciling."""
    config = inputs.panel(folder, size)
    return cost_of(*HIVE_JUDGE, "panel", "run", "--repo", folder, "--config", config, "--base", "main")


def dashboard(folder: Path, size: int) -> Cost:
    """From a closed board to a drawn page: what the server and the page's thread spend, and the memory they gain."""
    import psutil
    from playwright.sync_api import sync_playwright

    inputs.board(folder, size)
    with real_server(folder) as (url, pid), sync_playwright() as playwright:
        owner = {"Authorization": f"Bearer {(folder / 'token').read_text().strip()}"}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, server = browser.new_page(extra_http_headers=owner), psutil.Process(pid)
        page.goto(f"{url}/health")
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})
        started, cpu, memory = time.perf_counter(), sum(server.cpu_times()[:2]), server.memory_info().rss
        page.goto(f"{url}/dashboard/runs/run")
        page.locator("#figures .value").first.wait_for(timeout=300_000)
        used = {metric["name"]: metric["value"] for metric in meter.send("Performance.getMetrics")["metrics"]}
        return Cost(
            time.perf_counter() - started,
            sum(server.cpu_times()[:2]) - cpu + used["TaskDuration"],
            (server.memory_info().rss - memory + used["JSHeapUsedSize"]) / 1e6,
        )


# name: the job, what its size counts, and its usual size
JOBS: dict[str, tuple[Callable[[Path, int], Cost], str, int]] = {
    "import": (import_session, "messages", 1000),
    "export": (export, "messages", 1000),
    "dashboard": (dashboard, "messages", 1000),
    "eval": (evaluate, "labelled messages", 100),
    "panel": (panel, f"findings from each of {inputs.PANEL_AGENTS} agents", 100),
}


def rows(names: list[str], scale: float, root: Path) -> Iterator[list[str]]:
    for name in names:
        job, unit, usual = JOBS[name]
        usual = max(LEAST + 1, round(usual * scale))
        costs = []
        for size in (LEAST, usual, 10 * usual):
            (folder := root / str(size)).mkdir(exist_ok=True)
            costs.append(job(folder, size))
        yield [name, f"{usual:,} {unit}", *(f"{cost.cpu_seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in costs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the usual sizes")
    parser.add_argument("--quick", action="store_const", dest="scale", const=0, help="only enough to show it runs")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        sys.exit(f"there is no job {min(unknown)}; choose from {', '.join(JOBS)}")
    with tempfile.TemporaryDirectory() as root:
        header = ["Job", "Usual size", f"CPU and memory at size {LEAST}", "At the usual size", "At ten times that"]
        print_table(header, rows(options.jobs, options.scale, Path(root)))


if __name__ == "__main__":
    main()
