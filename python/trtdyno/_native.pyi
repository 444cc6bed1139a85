from collections.abc import Callable

from ._tensorrt import Log

def main(
    arguments: list[bytes], python_path: list[bytes], open_driver: Callable[[str, Log], object]
) -> int: ...
