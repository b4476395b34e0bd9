import asyncio
import subprocess
import sys
import threading

import pytest

import hive_client
from hive_client import Agent, AsyncAgent, AsyncHive, Hive
from tests.client.support import read, team
from tests.conftest import wait_until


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


def test_a_read_does_not_queue_behind_the_same_agents_long_poll(hive):
    async def run():
        a, b = map(AsyncAgent, team(hive, "a", "b"))
        polls = [asyncio.create_task(b.inbox(wait=60)) for _ in range(2)]
        await asyncio.sleep(0.01)
        assert await asyncio.wait_for(b.inbox(), 5) == []
        await a.say("! one @b")
        await asyncio.wait(polls, return_when=asyncio.FIRST_COMPLETED)
        await a.say("! two @b")
        return await asyncio.gather(*polls)

    assert sorted(item.note.text for [item] in asyncio.run(run())) == ["! one @b", "! two @b"]


def test_cancelled_waits_free_their_threads_and_acknowledge_nothing(open_hive):
    hive = open_hive(supervisor="hub")
    hub, [a, _] = hive.agent("hub"), team(hive, "a", "b")
    hub.assign("b", "task")

    async def run():
        before = set(threading.enumerate())
        waits = [AsyncAgent(a).inbox(wait=60), AsyncAgent(hub).collect(wait=60)]
        waits += [AsyncAgent(a).events(999, wait=60), AsyncHive(hive).events(999, wait=60)]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*waits), 0.1)
        return [thread for thread in set(threading.enumerate()) - before if thread.name == "hive-call"]

    threads = asyncio.run(run())
    hub.send("a", "hello")
    wait_until(lambda: not any(thread.is_alive() for thread in threads), 5)
    assert read(a) == [("message", "hello")]
