"""Reads the findings files of a commit."""

import codecs
import io
import json
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError, model_validator

from hive_panel.config import explain
from hive_panel.git import Change, Git

MAX_FILE_BYTES = 10_000_000

Status = Literal["accepted", "rejected", "open"]
_Lowered = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class Finding(BaseModel):
    """Fields beyond these are carried along."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = ""
    title: str = ""
    status: Annotated[Status, _Lowered] = "open"
    severity: Annotated[str, _Lowered] = ""
    location: str = ""
    rationale: str = ""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _can_be_named(self) -> "Finding":
        if not (self.id or self.title):
            raise ValueError("a finding needs an id or a title")
        return self


@dataclass
class FindingsFiles:
    findings: list[Finding] = field(default_factory=list)
    files: list[Change] = field(default_factory=list)
    """The files that were read in full."""
    problems: list[str] = field(default_factory=list)


_JSON: TypeAdapter[Any] = TypeAdapter(Any)


def read_findings(git: Git, commit: str, glob: str) -> FindingsFiles:
    """A file holds one finding, a list, or `{"findings": [...]}`. What cannot be read is named, and the rest kept."""
    result = FindingsFiles()
    files = [file for file in git.files(commit, glob) if file.mode.startswith("100")]
    sizes = git("cat-file", "--batch-check=%(objectsize)", stdin=_blob_list(files)).split()
    large = {file for file, size in zip(files, sizes, strict=True) if int(size) > MAX_FILE_BYTES}
    files = [file for file in files if file not in large]
    result.problems += sorted(f"{file.shown_path}: larger than {MAX_FILE_BYTES:,} bytes" for file in large)
    blobs = io.BytesIO(git.output("cat-file", "--batch=%(objectsize)", stdin=_blob_list(files)))
    for file in files:
        findings, problems = _parse(blobs.read(int(blobs.readline()) + 1))
        result.findings += findings
        result.problems += [f"{file.shown_path}: {problem}" for problem in problems]
        if not problems:
            result.files.append(file)
    return result


def write_findings(findings: list[Finding]) -> bytes:
    return json.dumps([finding.model_dump() for finding in findings], indent=2, ensure_ascii=False).encode() + b"\n"


def _parse(content: bytes) -> tuple[list[Finding], list[str]]:
    try:
        data = _JSON.validate_json(content.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        return [], [explain(error)]
    if isinstance(data, dict):
        data = data.get("findings", data)
    findings, problems = [], []
    for number, item in enumerate(data if isinstance(data, list) else [data], 1):
        try:
            findings.append(Finding.model_validate(item))
        except ValidationError as error:
            problems.append(f"finding {number}: {explain(error)}")
    return findings, problems


def _blob_list(files: list[Change]) -> bytes:
    return "".join(f"{file.blob}\n" for file in files).encode()
