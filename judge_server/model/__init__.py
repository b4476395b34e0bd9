"""The model folder, text to tokens, the runtime and the verdicts."""
