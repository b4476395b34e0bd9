"""Training: the only part of hive-judge that uses torch."""

import importlib.util
import os

from hive_client.extras import MissingExtra

# Threads that spin while they wait make training many times slower on a machine that has other work.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

for _name in ("torch", "transformers", "datasets", "peft", "onnxscript"):
    if importlib.util.find_spec(_name) is None:
        raise MissingExtra(f"training needs {_name}; install it with: pip install 'hive-judge[train]'")
