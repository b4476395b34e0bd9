"""A board: its log in SQLite, the state that the log adds up to, and readers of its history."""
