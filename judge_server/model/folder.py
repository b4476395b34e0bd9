"""A model folder: a JSON header, a tokenizer, a word list and ONNX graphs. Nothing in it is ever run as code."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hive_client.errors import HiveError
from judge_server.model.referral import Referral
from judge_server.model.verdicts import Bars, Calibration

FORMAT = 3
"""Format 1 had no referee, and format 2 had no `referral`."""

HEADER = "judge.json"
TOKENIZER = "tokenizer.json"
WORDS = "words.txt"
READER = "reader.onnx"
DELIVER = "deliver.onnx"
SIBLINGS = "siblings.onnx"
RELATE = "relate.onnx"
GRAPHS = (READER, DELIVER, SIBLINGS, RELATE)
REFEREE = "referee.onnx"
REFEREE_TOKENIZER = "referee_tokenizer.json"
REFEREE_FILES = (REFEREE, REFEREE_TOKENIZER)
_NEEDED_FILES = (TOKENIZER, WORDS, *GRAPHS)


class ModelError(HiveError):
    """A model folder is missing, damaged, or of a newer format."""


@dataclass(frozen=True, kw_only=True)
class Header:
    format: int = FORMAT
    name: str
    bars: Bars = field(default_factory=Bars)
    calibration: Calibration = field(default_factory=Calibration)
    referral: Referral = field(default_factory=Referral)
    checksums: Mapping[str, int]
    """CRC-32 by file name."""
    network: Mapping[str, Any]
    """What it takes to rebuild the trainable network around the weights in the graphs."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """How the model was made, for people to read."""

    @property
    def has_referee(self) -> bool:
        return REFEREE in self.checksums

    @property
    def files(self) -> tuple[str, ...]:
        return (*_NEEDED_FILES, *(REFEREE_FILES if self.has_referee else ()))


_HEADER = TypeAdapter(Header)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    header: Header

    @classmethod
    def open(cls, path: Path) -> "ModelFolder":
        try:
            stored = json.loads((path / HEADER).read_bytes())
            if isinstance(stored, dict) and isinstance(version := stored.get("format"), int) and version > FORMAT:
                raise ModelError(f"{path} is a model of format {version}; this release reads up to {FORMAT}. Upgrade.")
            return cls(path, _HEADER.validate_python(stored))
        except OSError as error:
            raise ModelError(f"{path} is not a model folder: cannot read {HEADER} ({error.strerror})") from error
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise ModelError(f"{path / HEADER} is damaged: {where}: {fault['msg']}") from error
        except ValueError as error:
            raise ModelError(f"{path / HEADER} is damaged: {error}") from error

    def read(self, name: str) -> bytes:
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {self.path / name}: {error.strerror}") from error
        if zlib.crc32(content) != self.header.checksums.get(name):
            raise ModelError(f"{self.path / name} is damaged: it does not match the checksum in {HEADER}")
        return content


def is_model(path: Path | str) -> bool:
    return (Path(path) / HEADER).exists()


def checksums(path: Path) -> dict[str, int]:
    present = [name for name in (*_NEEDED_FILES, *REFEREE_FILES) if (path / name).exists()]
    return {name: zlib.crc32((path / name).read_bytes()) for name in present}


def write_header(path: Path, header: Header) -> None:
    draft = path / f"{HEADER}.part"
    draft.write_bytes(_HEADER.dump_json(header, indent=2) + b"\n")
    draft.replace(path / HEADER)
