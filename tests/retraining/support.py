import json

from judge_training.runs import Run
from judge_training.runs.files import run_line, write_lines
from judge_training.runs.slots import labelled_slots


def make_run(*texts, id="one", **fields):
    """Agents a and b speak in turn. The texts can hold the tags that `TagJudge` reads."""
    messages = [{"id": index + 1, "agent": "ab"[index % 2], "text": text} for index, text in enumerate(texts)]
    return Run(id=id, goal="Fix the build", agents={"a": "a work", "b": "b work"}, messages=messages, **fields)


def saved(path, *runs):
    write_lines(path, map(run_line, runs))
    return path


def write_rows(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def labels(runs):
    return {(slot.run.id, slot.message.id, slot.key): slot.label for slot in labelled_slots(runs)}


def verdicts(message):
    return {key: guess.verdict for key, guess in (message.guesses or {}).items()}
