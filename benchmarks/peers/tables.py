"""Tables whose rows name their own columns."""

from collections.abc import Mapping, Sequence

from benchmarks.measuring import print_table


def print_rows(rows: Sequence[Mapping[str, str]]) -> None:
    print_table(list(rows[0]), [list(row.values()) for row in rows])
