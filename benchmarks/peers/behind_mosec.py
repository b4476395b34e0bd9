"""Our ONNX graphs behind mosec.

The graphs take one text at a time, so a batch is shared out among threads, largest question first. One process serves
it, since a second would have a cache of its own, and read most notes again.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from mosec import Server, Worker
from mosec.log import get_internal_logger

JUDGES = ("with_our_graphs", "with_our_runtime")
_BATCH = 32


class Judge(Worker):
    def __init__(self) -> None:
        from benchmarks.peers import judges, trace  # only the worker's process pays for our libraries

        super().__init__()
        self._respond = getattr(judges, os.environ["PEER_JUDGE"])(int(os.environ["PEER_THREADS"]))
        self._workers = ThreadPoolExecutor(int(os.environ["PEER_WORKERS"]))
        self.deserialize = trace.QUESTION.validate_json

    def forward(self, data):
        if self.max_batch_size == 1:
            return self._respond(data)
        largest_first = sorted(data, key=lambda question: -question.size())
        answers = {id(question): self._workers.submit(self._respond, question) for question in largest_first}
        return [answers[id(question)].result() for question in data]

    def serialize(self, data: bytes) -> bytes:
        return data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", choices=JUDGES)
    for option in ("--workers", "--threads", "--port"):
        parser.add_argument(option, required=True)
    options = parser.parse_args()
    # mosec takes its own settings from the command line.
    sys.argv[1:] = ["--address=127.0.0.1", f"--port={options.port}", "--timeout=600000", "--log-level=error"]
    get_internal_logger().setLevel("ERROR")
    server = Server()
    server.append_worker(
        Judge,
        max_batch_size=1 if options.workers == "1" else _BATCH,
        max_wait_time=1,
        env=[{"PEER_JUDGE": options.judge, "PEER_THREADS": options.threads, "PEER_WORKERS": options.workers}],
        route=["/v1/publish", "/v1/deliver", "/v1/relate"],
    )
    server.run()


if __name__ == "__main__":
    main()
