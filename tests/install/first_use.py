"""A new user's first minutes, run by an installed Python: `replay`, then `serve` with two agents and the pages."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import httpx

import hive_client

COMMAND = Path(sys.executable).with_name("hive-judge")

assert Path(hive_client.__file__).is_relative_to(sys.prefix)
assert find_spec("torch") is None
assert "[correction" in subprocess.check_output([COMMAND, "replay"], text=True)

with subprocess.Popen([COMMAND, "serve"], stdout=subprocess.PIPE, text=True) as server:
    try:
        link = next(line for line in server.stdout if line.startswith("Dashboard")).split()[1]
        url, token = link.split("/?token=")
        with hive_client.connect(url, token, goal="Find why test_sync fails only on CI", timeout=60) as hive:
            ci = hive.agent("ci", "Read the CI config and runner image")
            repro = hive.agent("repro", "Reproduce the failure locally")
            ci.say("The runner image sets TZ=UTC; laptops use local time.")
            assert [item.note.agent for item in repro.inbox(wait=60)] == ["ci"]
        with httpx.Client(base_url=url, follow_redirects=True, timeout=60) as browser:
            for address in (link, "/docs"):
                page = browser.get(address).raise_for_status().text
                for asset in re.findall(r'(?:src|href)="(/[^"]+\.(?:css|js))"', page):
                    browser.get(asset).raise_for_status()
    finally:
        server.terminate()
