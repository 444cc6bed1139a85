"""The Python half of the driver over TensorRT's bindings.

Its classes mirror those in src/backends/tensorrt/driver.hpp, which documents them. Structures
arrive and leave as dictionaries, and addresses and streams as integers.
"""

from collections.abc import Callable
from typing import Any

Log = Callable[[int, str], None]
"""Takes a level, from 0 for an error to 3 for verbose, and a line."""

Record = dict[str, Any]
