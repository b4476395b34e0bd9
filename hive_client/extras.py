"""Parts of hive-judge that need a package which the base install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from hive_client.errors import HiveError


class MissingExtra(HiveError, ImportError):
    """Its message has the install command."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put around the imports that an extra provides. It also catches a release that is too old to have them."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra(f"{error}; install what this needs with: pip install 'hive-judge[{extra}]'") from error
