"""Training: the only part of hive-judge that uses torch."""

import importlib.util

from hive_client.errors import HiveError

for _name in ("torch", "transformers", "datasets", "peft", "onnxscript"):
    if importlib.util.find_spec(_name) is None:
        raise HiveError(f"training needs {_name}; install it with: pip install 'hive-judge[train]'")
