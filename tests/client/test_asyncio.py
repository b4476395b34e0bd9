import asyncio
import subprocess
import sys

import pytest

import hive_client
from hive_client import Agent, AsyncAgent, AsyncHive, Hive


def test_an_agent_waiting_on_its_inbox_does_not_block_the_others(hive):
    async def run():
        async with AsyncHive(hive) as shared:
            speaker = await shared.agent("speaker", "speaker work")
            readers = [await shared.agent(f"r{n}", f"r{n} work") for n in range(40)]
            waiting = asyncio.gather(*(reader.inbox(wait=30) for reader in readers))
            await asyncio.sleep(0.01)
            await speaker.say("!decision tabs")
            return await waiting, await readers[0].inbox()

    inboxes, afterwards = asyncio.run(run())
    assert {item.note.text for [item] in inboxes} == {"!decision tabs"}
    assert afterwards == []


@pytest.mark.parametrize("turns", range(1, 8))
def test_a_cancelled_read_loses_nothing(judge, turns):
    async def run():
        async with AsyncHive("goal", judge=judge) as hive:
            a, b = await hive.agent("a", "a work"), await hive.agent("b", "b work")
            await a.say("! fact @b")
            await hive.settle()
            reading = asyncio.create_task(b.inbox())
            for _ in range(turns):
                await asyncio.sleep(0)
            items = [] if reading.cancel() else reading.result()
            return items + await b.inbox() + await b.inbox()

    assert [item.note.text for item in asyncio.run(run())] == ["! fact @b"]


@pytest.mark.parametrize(("plain", "awaited"), [(Agent, AsyncAgent), (Hive, AsyncHive)])
def test_every_call_can_be_awaited(plain, awaited):
    assert {name for name in vars(plain) if name[0] != "_"} - vars(awaited).keys() <= {"over"}


def test_importing_the_library_loads_nothing_heavy_and_exports_what_it_names():
    program = "import sys, hive_client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"httpx", "pydantic", "asyncio"} & set(loaded)
    assert all(hasattr(hive_client, name) for name in hive_client.__all__)
