"""Questions out to a spreadsheet, and labels back in. Only the columns `id` and `label` are read back."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

import webencodings

from hive_client.errors import InvalidInput
from hive_client.inputs import shown
from hive_client.text import clip, plain
from judge_training.labelling import wording
from judge_training.labelling.files import LabelFiles
from judge_training.labelling.queue import origin_of, questions_in
from judge_training.runs.records import Label, Run
from judge_training.runs.slots import Slot, labelled_slots

_COLUMNS = ("id", "question", "label", "choices", "text", "against", "context")
_DELIMITERS = ",;\t|"
_CELL_CHARS = 30_000  # Excel's limit is 32,767.
_TEXT, _AGAINST = ("Message", "Note", "Later note"), ("Focus", "Earlier note")


def write_sheet(path: Path, slots: Iterable[Slot]) -> None:
    if path.exists():
        raise InvalidInput(f"{path} exists already, and may hold labels; choose another name")
    path.touch(0o600)
    # Without a byte order mark, Excel does not read the file as UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([_COLUMNS, *map(_row, slots)])


def read_sheet(path: Path, files: LabelFiles, by: str) -> list[Slot]:
    """Save the sheet's labels, all or none, and return those that changed. An empty cell changes nothing."""
    known = [*labelled_slots(files.runs), *(slot for run in files.runs for slot in _ever_asked(run))]
    slots = {wording.slot_id(slot): slot for slot in known}
    labels: dict[str, Label | None] = {}
    for line, id, text in _filled_rows(path):
        try:
            if id not in slots:
                raise InvalidInput(f"id: {shown(id)} is not a question of these runs")
            label = wording.parse_label(slots[id].question, text)
            if labels.setdefault(id, label) != label:
                raise InvalidInput(f"label: {id} has another label further up")
        except InvalidInput as error:
            raise InvalidInput(f"{path}:{line}: {error}") from error
    changed = []
    for id, label in labels.items():
        slot, origin = slots[id], origin_of(slots[id], by)
        if (slot.label, slot.origin) != (label, origin):
            slot.set_label(label, origin)
            changed.append(slot)
    files.save(slot.run for slot in changed)
    return changed


def _ever_asked(run: Run) -> Iterator[Slot]:
    """Labels given since a sheet was written can have closed some of its questions, and those are still its own."""
    yield from questions_in(run)
    earlier = {f"relate:{message.id}": message for message in run.messages}
    for message in run.messages:
        yield Slot(run, message, "kind")
        for key in [*(message.guesses or ()), *(message.origins or ())]:
            if key in earlier:
                yield Slot(run, message, "relate", earlier=earlier[key])
            elif (name := key.removeprefix("deliver:")) != key and name in run.agents:
                yield Slot(run, message, "deliver", name)


def _row(slot: Slot) -> list[str]:
    seen = wording.seen(slot)
    text, against = ("".join(seen.pop(caption, "") for caption in captions) for captions in (_TEXT, _AGAINST))
    context = "\n".join(f"{caption}: {value}" for caption, value in seen.items())
    choices = " / ".join([*(choice.name for choice in wording.choices(slot)), wording.CANNOT_TELL])
    return [wording.slot_id(slot), slot.question, "", choices, *map(_as_text, (text, against, context))]


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    cell = clip(cell.strip(), _CELL_CHARS)
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _filled_rows(path: Path) -> Iterator[tuple[int, str, str]]:
    # Ids and labels are ASCII, so it does no harm if a spreadsheet saved the other columns in a local encoding.
    text, _ = webencodings.decode(path.read_bytes(), webencodings.UTF8, errors="replace")
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, names = _header(path, lines)
    id_column, label_column = names.index("id"), names.index("label")
    # Plain TSV, as from Google Sheets, has one row on each line, and a quote mark in it is just text.
    is_plain_tsv = all(line.count("\t") == len(names) - 1 for line in lines[start:] if line.strip())
    quoting: Final = csv.QUOTE_NONE if is_plain_tsv else csv.QUOTE_MINIMAL
    reader = csv.reader(lines[start:], delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            id, label = (_bare(cells[column]) if column < len(cells) else "" for column in (id_column, label_column))
            if label and (id, label) != ("id", "label"):
                yield line, id, label
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"{path}:{line}: this is not valid CSV ({error})") from error


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The line that names the columns, whatever stands above it, and the delimiter that it uses."""
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = [_bare(name) for name in next(csv.reader([line[:_CELL_CHARS]], delimiter=delimiter), [])]
            if "id" in names and "label" in names:
                if names.count("label") > 1:
                    raise InvalidInput(f"{path}:{number + 1}: two columns are named `label`; keep one")
                return number, delimiter, names
    raise InvalidInput(f"{path}: no row names the columns `id` and `label`; keep that row, and save as CSV")


def _bare(cell: str) -> str:
    return plain(cell).strip().strip("'\"").strip().lower()
