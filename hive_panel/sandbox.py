"""Runs a command so that it sees one folder of its own, and no repository, sibling or home."""

import contextlib
import os
import shutil
import signal
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from hive_client.errors import InvalidInput
from hive_panel.config import Config
from hive_panel.errors import PanelError
from hive_panel.git import Git

INSIDE = "/panel"
_GRACE_SECONDS = 4
_OPT_OUT = (
    'Install bubblewrap, or set "sandbox" in post_process to "docker" or "podman" with an "image". '
    'To give agents all of your own access, with approvals off, set "sandbox": "none".'
)
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/etc/ssl/certs", "/etc/ssl/cert.pem"]
_ETC = (
    "alternatives ca-certificates crypto-policies group host.conf hosts java* ld.so.* localtime mime.types "
    "nsswitch.conf os-release passwd pki/ca-trust pki/tls/cert* protocols python* resolv.conf services ssl/openssl.cnf"
)
_CERTIFICATES = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"]
_PROXIES = [spell(f"{scheme}_proxy") for scheme in ("http", "https", "no") for spell in (str.lower, str.upper)]


def _inherit(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


class Sandbox:
    """No isolation but a clean environment: what `"sandbox": "none"` asks for, and the base of the others."""

    def check(self) -> None:
        """Refuse, before any agent starts, if the sandbox cannot work here."""

    def _wrap(
        self, folder: Path, argv: Sequence[str], env: Mapping[str, str]
    ) -> contextlib.AbstractContextManager[tuple[list[str], dict[str, str]]]:
        return contextlib.nullcontext((list(argv), self._host_env() | dict(env)))

    def _host_env(self) -> dict[str, str]:
        return _inherit("PATH", "LANG", "LC_ALL", "TZ", "USER", *_PROXIES, *_CERTIFICATES)

    @contextlib.contextmanager
    def start(
        self, folder: Path, argv: Sequence[str], env: Mapping[str, str], stdout: IO[bytes], stderr: IO[bytes]
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Start `argv` in `folder`. Its input closes when the block or the launcher ends; then it is killed."""
        with self._wrap(folder, argv, env) as (command, full_env):
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=full_env,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                yield process
            finally:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=_GRACE_SECONDS)
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


class Bubblewrap(Sandbox):
    def __init__(self, private: Sequence[Path], mounts: Sequence[Path], programs: Sequence[str]) -> None:
        system = [*map(Path, _SYSTEM), *(path for glob in _ETC.split() for path in Path("/etc").glob(glob))]
        self._flags = ["--unshare-all", "--share-net", "--die-with-parent", "--cap-drop", "ALL"]
        self._flags += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        self._show(system)
        hidden = [Path.home().resolve(), *private]
        masks = [path for path in hidden if path.is_dir() and _lies_in(path, system)]
        self._flags += [word for path in masks for word in ("--tmpfs", str(path))]
        tools = [path for path in _tool_paths(programs) if not _holds_any(path, hidden)]
        extras: list[Path] = []
        for path in sorted({*tools, *mounts}):
            # What is visible already is skipped: bwrap cannot mount onto a link in it.
            if not _lies_in(path, extras) and (_lies_in(path, masks) or not _lies_in(path, system)):
                extras.append(path)
        self._show(extras)

    def _show(self, paths: Sequence[Path]) -> None:
        self._flags += [word for path in paths for word in ("--ro-bind-try", str(path), str(path))]

    def check(self) -> None:
        _probe(["bwrap", *self._flags, "sh", "-c", ":"])

    def _wrap(
        self, folder: Path, argv: Sequence[str], env: Mapping[str, str]
    ) -> contextlib.AbstractContextManager[tuple[list[str], dict[str, str]]]:
        bwrap = shutil.which("bwrap") or "bwrap"
        own = ["--bind", str(folder), INSIDE, "--chdir", INSIDE]
        return super()._wrap(folder, [bwrap, *self._flags, *own, *argv], env)


class Container(Sandbox):
    def __init__(self, engine: str, image: str, mounts: Sequence[Path]) -> None:
        self._engine, self._image, self._mounts = engine, image, mounts

    def check(self) -> None:
        _probe([self._engine, "image", "inspect", self._image])

    @contextlib.contextmanager
    def _wrap(
        self, folder: Path, argv: Sequence[str], env: Mapping[str, str]
    ) -> Iterator[tuple[list[str], dict[str, str]]]:
        name = f"hive-panel-{uuid.uuid4().hex}"
        user = ["--userns=keep-id"] if self._engine == "podman" else ["--user", f"{os.getuid()}:{os.getgid()}"]
        command = [self._engine, "run", "--rm", "--interactive", "--init", "--name", name, *user]
        command += ["--cap-drop=ALL", "--security-opt=no-new-privileges", "--workdir", INSIDE]
        command += ["--volume", f"{folder}:{INSIDE}", *(f"--volume={path}:{path}:ro" for path in self._mounts)]
        command += [f"--env={variable}" for variable in env]  # By name, so that no key shows in `ps`.
        try:
            yield [*command, "--entrypoint", argv[0], self._image, *argv[1:]], {**os.environ, **env}
        finally:
            subprocess.run([self._engine, "rm", "--force", name], capture_output=True)


def make_sandbox(config: Config, git: Git, programs: Sequence[str]) -> Sandbox:
    """The sandbox that the config names, checked. `programs` are those that the agents will start."""
    private = [git.common_dir, *(worktree.path.resolve() for worktree in git.worktrees())]
    mounts = [Path(mount).expanduser() for mount in config.mounts]
    for mount in mounts:
        if not mount.is_absolute() or not mount.exists():
            raise InvalidInput(f"mounts: {mount} must be an absolute path that exists")
        if _holds_any(mount, private) or mount.resolve().is_relative_to(git.common_dir):
            raise InvalidInput(f"mounts: {mount} would show agents the repository, and so each other's work")
    sandbox = Sandbox()
    if config.sandbox == "bubblewrap":
        sandbox = Bubblewrap(private, mounts, programs)
    elif config.sandbox != "none":
        sandbox = Container(config.sandbox, config.image, mounts)
    sandbox.check()
    return sandbox


def _tool_paths(programs: Sequence[str]) -> list[Path]:
    """The folders on PATH, and the installations that its links to `programs` lead to."""
    paths = [Path(entry) for entry in [*os.get_exec_path(), *_inherit(*_CERTIFICATES).values()]]
    paths += [path.parent for path in paths if path.name == "shims"]  # pyenv, asdf and their kind.
    for found in filter(None, map(shutil.which, [*programs, "git", "node", "python3"])):
        real = Path(found).resolve()
        packages = [folder for folder in real.parents if folder.name == "node_modules"]
        paths.append(packages[-1] if packages else real)
        if real.name.startswith("python"):  # Its standard library, and a virtual environment's packages.
            prefixes = [real.parent.parent, Path(found).parent.parent]
            paths += [prefix / part for prefix in prefixes for part in ("bin", "lib", "pyvenv.cfg")]
    return [path for path in paths if path.is_absolute() and path.exists()]


def _lies_in(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _holds_any(path: Path, folders: Sequence[Path]) -> bool:
    return any(folder.resolve().is_relative_to(path.resolve()) for folder in folders)


def _probe(command: Sequence[str]) -> None:
    if not shutil.which(command[0]):
        raise PanelError(f"agents need a sandbox, and {command[0]} is not installed. {_OPT_OUT}")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise PanelError(f"agents need a sandbox, and {command[0]} failed: {done.stderr.strip()}. {_OPT_OUT}")
