"""`python -m hive_cli` is `hive-judge`."""

from hive_cli.main import main

main()
