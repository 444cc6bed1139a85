"""Relays the worker protocol to a `trtdyno worker` in a Ray cluster: _ray ADDRESS [--count]"""

import logging
import os
import queue
import subprocess
import sys
import threading
import time
from importlib import import_module
from typing import IO, Any

CHUNK = 4 << 20
CONNECTION_LOST = 255


class Relay:
    """A Ray actor. Its worker ends when the actor does, since its input then closes."""

    def __init__(self) -> None:
        command = [sys.executable, "-m", "trtdyno", "worker"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        self.said: queue.Queue[tuple[int, bytes]] = queue.Queue()
        for number, stream in ((1, self.process.stdout), (2, self.process.stderr)):
            threading.Thread(target=self.listen, args=(number, stream), daemon=True).start()

    def listen(self, number: int, stream: IO[bytes]) -> None:
        while chunk := os.read(stream.fileno(), CHUNK):
            self.said.put((number, chunk))
        self.said.put((number, b""))

    def write(self, chunk: bytes) -> None:
        assert self.process.stdin is not None
        try:
            self.process.stdin.write(chunk)
            self.process.stdin.flush()
        except BrokenPipeError:
            return

    def read(self) -> list[tuple[int, bytes]]:
        """Waits for some output. An empty chunk ends a stream."""
        return [self.said.get(), *(self.said.get() for _ in range(self.said.qsize()))]

    def wait(self) -> int:
        return self.process.wait()


def _send_input(ray: Any, actor: Any) -> None:
    try:
        while chunk := os.read(0, CHUNK):
            ray.get(actor.write.remote(chunk))
    except ray.exceptions.RayError:
        return
    os._exit(0)


def _wait_for_room(ray: Any, resource: str, amount: float) -> bool:
    """The worker before this one may be freeing its share."""
    deadline = time.monotonic() + 10
    while ray.available_resources().get(resource, 0) < amount:
        if time.monotonic() > deadline:
            print(f"the Ray cluster has no free {resource}", file=sys.stderr, flush=True)
            return False
        time.sleep(0.2)
    return True


def _relay(ray: Any, nodes: list[Any], output: IO[bytes]) -> int:
    # A whole GPU or, on CPUs, a whole node, so that no two timings share one.
    has_gpus = any(node.get("GPU") for node in nodes)
    resource, amount = ("GPU", 1) if has_gpus else ("CPU", max(node["CPU"] for node in nodes))
    if not _wait_for_room(ray, resource, amount):
        return CONNECTION_LOST
    share = {f"num_{resource.lower()}s": amount}
    actor = ray.remote(max_concurrency=4, **share)(Relay).remote()
    threading.Thread(target=_send_input, args=(ray, actor), daemon=True).start()
    open_streams = {1: output, 2: sys.stderr.buffer}
    while open_streams:
        for number, chunk in ray.get(actor.read.remote()):
            open_streams[number].write(chunk)
            open_streams[number].flush()
            if not chunk:
                del open_streams[number]
    status = int(ray.get(actor.wait.remote()))
    return status if status >= 0 else 128 - status


def _nodes(ray: Any) -> list[Any]:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return [node for node in nodes if node.get("CPU") or node.get("GPU")]


def _scale_from_zero(ray: Any) -> None:
    """Waits for one node, if the cluster can have a GPU and has none, or has no node at all."""
    # Ray has no public call for what its autoscaler may add.
    config = import_module("ray._private.state").state.get_cluster_config()
    groups = [group for group in config.node_group_configs if group.max_count] if config else []
    for resource in ("GPU", "CPU"):
        if any(node.get(resource) for node in _nodes(ray)):
            return
        if any(group.resources.get(resource) for group in groups):
            print(f"no node with a {resource} has started", file=sys.stderr, flush=True)
            share = {"num_cpus": 0, f"num_{resource.lower()}s": 1}
            ray.get(ray.remote(**share)(lambda: None).remote())
            return


def main(address: str, *flags: str) -> int:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    ray = import_module("ray")
    ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    _scale_from_zero(ray)
    nodes = _nodes(ray)
    if flags:
        largest = [node for node in nodes if node.get("CPU") == max(n.get("CPU", 0) for n in nodes)]
        output.write(b"%d\n" % (sum(node.get("GPU", 0) for node in nodes) or len(largest)))
        output.flush()
        return 0
    try:
        return _relay(ray, nodes, output)
    except ray.exceptions.RayError as error:
        print(f"the Ray node was lost: {str(error).splitlines()[0]}", file=sys.stderr, flush=True)
        return CONNECTION_LOST


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
