"""A peer behind plain FastAPI, a question a call: no queue, log, metrics or limits."""

import argparse
import asyncio
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from fastapi import FastAPI, Request, Response

from benchmarks.peers import judges, modernbert
from benchmarks.peers.client import HOST
from benchmarks.peers.trace import QUESTION

JUDGES = {"torch": judges.with_torch, "modernbert": modernbert.load}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", choices=JUDGES)
    for option in ("--workers", "--threads", "--port"):
        parser.add_argument(option, type=int, required=True)
    options = parser.parse_args()
    app, respond, workers = FastAPI(), JUDGES[options.judge](options.threads), ThreadPoolExecutor(options.workers)

    @app.post("/v1/{name}")
    async def ask(request: Request) -> Response:
        question = QUESTION.validate_json(await request.body())
        return Response(await asyncio.wrap_future(workers.submit(respond, question)), media_type="application/json")

    uvicorn.run(app, host=HOST, port=options.port, log_level="warning", timeout_keep_alive=600)


if __name__ == "__main__":
    main()
