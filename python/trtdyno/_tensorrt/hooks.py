"""The user's callbacks on the live network and the live configuration."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass
class Hooks:
    callbacks: dict[str, Callable[[Any], object]]
    failure: BaseException | None = None


current: ContextVar[Hooks | None] = ContextVar("hooks", default=None)


def call(name: str, live: Any) -> None:
    hooks = current.get()
    if hooks is None or name not in hooks.callbacks:
        return
    try:
        hooks.callbacks[name](live)
    except BaseException as error:
        hooks.failure = error
        raise
