"""Plugging into agent tools such as Claude Code and Codex."""
