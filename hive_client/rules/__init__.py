"""The rules of a board, as pure functions: state and an answer in, events out."""
