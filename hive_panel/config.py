"""Reads the `post_process` section of a `swarm.json`."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from hive_client.errors import InvalidInput

MAX_AGENTS = 32
MAX_NAME = 100
DEFAULT_TIMEOUT = 2 * 60 * 60


def check_name(name: str) -> str:
    """Return a run id or agent name that is safe as a folder, as part of a ref and as an argument."""
    shaped = len(name) <= MAX_NAME and re.fullmatch(r"[A-Za-z0-9][\w-]*(\.[\w-]+)*", name, re.ASCII)
    if not shaped or name.endswith(".lock"):
        raise InvalidInput(
            f"{name[:MAX_NAME]!r} is not a usable name: start with a letter or digit, go on with letters, digits, "
            f"'-', '_' or single inner dots, use {MAX_NAME} characters at most, and do not end in '.lock'"
        )
    return name


def _check_glob(glob: str) -> str:
    parts = glob.split("/")
    if re.search(r"[?\[\]\\]", glob) or {"", ".", "..", ".git"} & set(parts) or parts[-1] == "**":
        raise ValueError("give files inside the repository, with * and **/ as the only wildcards")
    return glob


def explain(error: ValidationError) -> str:
    """Name the fields at fault without echoing their values, which may be keys."""
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:5]]
    return "; ".join(f"{field}: {message}" if field else message for field, message in faults).replace(
        "Value error, ", ""
    )


Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class Seat(BaseModel):
    """An agent or the judge."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, AfterValidator(check_name)]
    driver: Literal["claude-code", "codex-cli", "gemini-cli", "command", "local"] = "claude-code"
    command: list[Text] = []
    model: str = Field("", pattern=r"^([^\s\x00-][^\x00]*)?$")
    effort: str = Field("", pattern=r"^[a-z]*$")
    prompt: Text = ""
    setup: Text | Literal[False] = ""
    timeout: float = Field(DEFAULT_TIMEOUT, gt=0, allow_inf_nan=False)
    auth: Literal["", "apikey", "oauth", "chatgpt"] = ""
    api_key: Text = Field("", repr=False)
    auth_token: Text = Field("", repr=False)
    base_url: Text = ""
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Text] = Field({}, repr=False)
    tag: str = ""
    max_idle: int | None = None
    """Accepted so that a claude-swarm file loads. An agent runs once."""

    @model_validator(mode="after")
    def _command_goes_with_its_driver(self) -> Self:
        if bool(self.command) != (self.driver == "command"):
            raise ValueError('"command" and "driver": "command" go together')
        return self


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    mode: Literal["single", "multi"]
    agents: list[Seat] = Field(min_length=1, max_length=MAX_AGENTS)
    judge: Seat | None = None
    findings: Annotated[Text, AfterValidator(_check_glob)] = "findings/*.json"
    sandbox: Literal["bubblewrap", "docker", "podman", "none"] = "bubblewrap"
    image: str = Field("", pattern=r"^(\w\S*)?$")
    mounts: list[Text] = []

    @property
    def seats(self) -> list[Seat]:
        return [*self.agents, self.judge] if self.judge else self.agents

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len({seat.name.lower() for seat in self.seats}) < len(self.seats):
            raise ValueError("the agents and the judge need different names, whatever their case")
        for agent in self.agents:
            if agent.driver == "local":
                raise ValueError(f"{agent.name}: only the judge can use the local driver")
            if agent.driver != "command" and not agent.prompt:
                raise ValueError(f'{agent.name} needs a "prompt" file')
        if bool(self.image) != (self.sandbox in ("docker", "podman")):
            raise ValueError('"image" and "sandbox": "docker" or "podman" go together')
        return self


class _SwarmFile(BaseModel):
    """Other top-level keys describe the main swarm, and are ignored."""

    post_process: Config

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, file: Any) -> Any:
        """Turn the single-object form into a list of one, and hand the top-level defaults down."""
        if not isinstance(file, dict) or not isinstance(section := file.get("post_process"), dict):
            return file
        inherited = {key: file[key] for key in ("driver", "setup") if file.get(key)}

        def complete(seat: Any, **defaults: str) -> Any:
            return {**defaults, **inherited, **seat} if isinstance(seat, dict) else seat

        if section.get("mode", "multi" if "agents" in section else "single") == "single":
            shared = {key: section.pop(key) for key in Config.model_fields.keys() - {"agents", "judge"} & set(section)}
            return {"post_process": {**shared, "mode": "single", "agents": [complete(section, name="post")]}}
        if isinstance(section.get("agents"), list):
            section["agents"] = [complete(agent) for agent in section["agents"]]
        return {"post_process": {"mode": "multi", **section, "judge": complete(section.get("judge"), name="judge")}}


def load_config(path: Path) -> Config:
    try:
        return _SwarmFile.model_validate_json(path.read_bytes().removeprefix(codecs.BOM_UTF8)).post_process
    except OSError as error:
        raise InvalidInput(f"cannot read the config {path}: {error.strerror}. Name one with --config.") from error
    except ValidationError as error:
        raise InvalidInput(f"{path}: {explain(error)}") from None
