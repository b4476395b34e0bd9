"""The `hive-judge` command."""
