"""Runs a peer in a process of its own, so that a crash or a hang costs one case."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Protocol

_SPAWN = multiprocessing.get_context("spawn")


class Peer(Protocol):
    def tidy(self) -> bool:
        """Called after each request. False if the process is of no more use."""


def _serve(connection: Connection, make_peer: Callable[[], Peer]) -> None:
    peer = None
    while True:
        method, arguments = connection.recv()
        try:
            peer = peer or make_peer()
            answer = getattr(peer, method)(*arguments)
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"[:500]
        connection.send((answer, peer is not None and peer.tidy()))


class Worker:
    """The process starts on the first request, and again after it has been lost."""

    def __init__(self, make_peer: Callable[[], Peer], timeout: float) -> None:
        self.make_peer, self.timeout = make_peer, timeout
        self.process: Any = None

    def ask(self, method: str, *arguments: Any) -> Any:
        """What the peer's method returns, or the message of an error as a string."""
        if not self.process:
            self.connection, theirs = _SPAWN.Pipe()
            self.process = _SPAWN.Process(target=_serve, args=(theirs, self.make_peer))
            self.process.start()
            theirs.close()
        try:
            self.connection.send((method, arguments))
            if self.connection.poll(self.timeout):
                answer, is_sound = self.connection.recv()
            else:
                answer, is_sound = f"no result in {self.timeout} s", False
        except (EOFError, OSError):
            answer, is_sound = "the worker process died", False
        if not is_sound:
            self.stop()
        return answer

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.join()
            self.process = None
