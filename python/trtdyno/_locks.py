"""A lock for objects that a forked child may go on using."""

import os
import threading


class ProcessLock:
    """Each process has its own: a thread that held the parent's does not exist in the child."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.Lock()).acquire()

    def __exit__(self, *exception: object) -> None:
        self._locks[os.getpid()].release()
