"""Says, reads and acknowledges without end, and prints each step once it is done."""

import itertools

from hive_client import Hive
from hive_client.board import lease
from tests.client.support import TagJudge

lease.RENEW_MARGIN, lease.TERM_SECONDS = 0.03, 0.07  # so that the next life need not wait long for this one's lease


def main(board, name):
    hive = Hive("goal", judge=TagJudge(), board=board, budget=10**6, timeout=0.05)
    writer, reader = hive.agent("writer", "writer work"), hive.agent("reader", "reader work")
    for n in itertools.count():
        print("said", writer.say(f"! {name}x{n} @reader"))
        for item in reader.inbox(ack=False, wait=0.002):
            print("read", item.id)
            reader.ack([item])
            print("acked", item.id)
