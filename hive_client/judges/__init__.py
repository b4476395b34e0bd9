"""Judges over HTTP, and the deadline and checks that the board puts around any judge."""

from hive_client.judges.http import DEFAULT_TIMEOUT, DEFAULT_URL, HttpJudge, asking_about
from hive_client.judges.system_one import SystemOneJudge

__all__ = ["DEFAULT_TIMEOUT", "DEFAULT_URL", "HttpJudge", "SystemOneJudge", "asking_about"]
