"""The shipped judge: this package's folder is a model folder."""

from pathlib import Path

FOLDER = Path(__file__).parent
