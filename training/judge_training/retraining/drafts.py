"""The hidden folder in which a model is made, until it is whole and takes the name that was asked for."""

import errno
import glob
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hive_client.errors import HiveError, InvalidInput

_DIGITS = 12
_NEARLY_FULL_BYTES = 2**20


@contextmanager
def drafting(out: Path, digest: str) -> Iterator[Path]:
    """The draft becomes `out` if the block ends well. Otherwise it is kept, for a call with the same hex `digest`."""
    _refuse_filled(out)
    lock = FileLock(out.with_name(f".{out.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InvalidInput(f"another `train` is making {out}; wait for it, or choose another --out") from error
    try:
        _refuse_filled(out)  # Again: the lock's last holder may have just finished.
        _refuse_immovable(out)
        draft = out.with_name(f".{out.name}.{digest[:_DIGITS]}")
        draft.mkdir(0o700, exist_ok=True)
        with _naming_a_full_disk(draft):
            yield draft
        if out.exists():
            out.rmdir()
        draft.rename(out)
        # Only now, so that one mistyped option does not cost the hours in another draft.
        for abandoned in out.parent.glob(glob.escape(f".{out.name}.") + "[0-9a-f]" * _DIGITS):
            shutil.rmtree(abandoned, ignore_errors=True)
    finally:
        lock.release()
    with suppress(OSError):  # Safe, since whoever locks next finds `out` filled.
        Path(lock.lock_file).unlink()


@contextmanager
def _naming_a_full_disk(draft: Path) -> Iterator[None]:
    """torch, datasets and onnx each report a failed write in their own way, and not all say why."""
    try:
        yield
    except Exception as error:
        no_space = errno.ENOSPC in (getattr(each, "errno", None) for each in (error, error.__cause__))
        if no_space or shutil.disk_usage(draft.parent).free < _NEARLY_FULL_BYTES:
            problem = f"the disk that holds {draft.parent} is full"
            raise HiveError(f"{problem}; make room, and the same command carries on") from error
        raise


def _refuse_filled(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InvalidInput(f"{out} is not empty, and a model is never written over; choose another --out")


def _refuse_immovable(out: Path) -> None:
    """Found by trying, since `is_mount` misses a bind mount from the same disk."""
    if out.exists():
        try:
            out.rename(out.with_name(f".{out.name}.{'0' * _DIGITS}")).rename(out)
        except OSError as error:
            problem = f"{out} cannot be replaced ({error.strerror})"
            raise InvalidInput(f"{problem}; if it is a mount point, give a folder inside it as --out") from error
