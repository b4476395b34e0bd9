"""Atheris on the readers: `python -m tests.fuzz.fuzz FOLDER -runs=N`. An input is a file's name, then its content."""

import logging
import random
import sys
from contextlib import suppress
from pathlib import Path

import atheris

from tests.fuzz.odd_values import ODD, swapped, values_in

OURS = ["judge_training", "hive_client.star", "hive_client.board", "hive_panel", "judge_server.agent_tools"]
with atheris.instrument_imports(include=OURS):
    from hive_client import HiveError
    from tests.fuzz.readers import READERS


def mutate(data, most, seed):
    chance = random.Random(seed)
    name, _, content = data.partition(b"\n")
    # Inputs that reach new code crowd out the sound ones, from which a single change goes deepest.
    if chance.random() < 0.3 or name.decode() not in READERS:
        name = chance.choice(list(READERS)).encode()
        content = READERS[name.decode()][1]
    if (values := values_in(content)) and chance.random() < 0.7:
        new = chance.choice([*ODD, *(value[0] for value in chance.choices(values, k=4))])
        content = swapped(chance.choice(values), new)
    else:
        content = atheris.Mutate(content, len(content) + 64)
    return (name + b"\n" + content)[:most]


def read(folder, data):
    name, _, content = data.partition(b"\n")
    if name:
        path = folder / name.decode()
        path.write_bytes(content)
        with suppress(HiveError):
            READERS[path.name][0](path)


def main(folder, *options):
    logging.disable()
    folder = Path(folder)
    for name, (reader, seed) in READERS.items():
        (folder / name).write_bytes(seed)
        reader(folder / name)  # A seed that is refused would test little.
    arguments = ["fuzz", "-max_len=30000", "-timeout=60", f"-artifact_prefix={folder}/", *options]
    atheris.Setup(arguments, lambda data: read(folder, data), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
