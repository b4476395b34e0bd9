"""The `hive-judge` command, with what `serve` needs already imported."""

import sys

import hive_cli.main
import hive_cli.serve
import judge_server.app
import judge_server.model.judge
import judge_server.serving  # noqa: F401


def main(*arguments):
    sys.argv[1:] = arguments
    hive_cli.main.main()
