"""Chooses where work runs. Inside the package, a device is a GPU's index, or HOST."""

import functools
import operator
import os
import re
import threading
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from costvol import _core
from costvol._errors import DeviceError, GpuWarning

HOST = -1

_IMPORTING_PROCESS = os.getpid()
_MAX_THREADS = 1024


@dataclass(frozen=True)
class SystemInfo:
    """What this build is, and what it finds on this machine."""

    version: str
    cpu_target: str
    """The vector instructions in use, by Highway's name: AVX3 is AVX-512."""
    with_cuda: bool
    gpus: list[str]
    gpu_problems: list[str] = field(default_factory=list)
    """A line for each GPU that cannot be used, or one for a driver that hides them all."""


def info() -> SystemInfo:
    """Describes this build and this machine. It starts CUDA, which forked workers then cannot."""
    return SystemInfo(_core.version(), _core.cpu_target(), _core.WITH_CUDA, *_core.find_gpus())


def _is_fork_by_flags(process: int) -> bool:
    forked_without_exec = 0x40
    try:
        flags = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[6]
    except (OSError, IndexError):
        return False
    return bool(int(flags) & forked_without_exec)


def is_forked() -> bool:
    # The import itself may have come after the fork. Linux then still knows.
    return os.getpid() != _IMPORTING_PROCESS or _is_fork_by_flags(os.getpid())


def _is_fork_server(process: int) -> bool:
    try:
        command = Path(f"/proc/{process}/cmdline").read_bytes()
    except OSError:
        return False
    # Its workers have the same command line.
    return b"from multiprocessing.forkserver import" in command and not _is_fork_by_flags(process)


def is_plain_fork() -> bool:
    """A fork server is a fresh process, so its workers can start CUDA, unless a preload has."""
    return is_forked() and not _is_fork_server(os.getppid())


@functools.cache
def _automatic(_process: int) -> int:
    if is_plain_fork():
        return HOST
    device, problems = _core.choose_gpu()
    name = "cpu" if device == HOST else f"cuda:{device}"
    for problem in problems:
        warnings.warn(f"running on {name}, as {problem}", GpuWarning, stacklevel=1)
    return device


class Placement:
    """The `device` and `threads` arguments."""

    def __init__(self, device: object, threads: int | None) -> None:
        self.device = str(device)  # Which also takes a torch.device.
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", self.device):
            raise ValueError(f"device is {device!r}; it must be auto, cpu, cuda or cuda:N")
        try:
            self.threads = operator.index(0 if threads is None else threads)
        except TypeError:
            raise TypeError(f"threads is {threads!r}; it must be an integer") from None
        if not 0 <= self.threads <= _MAX_THREADS:
            raise ValueError(f"threads is {threads}; it must be from 0 to {_MAX_THREADS}")

    def choose(self, data: int = HOST) -> int:
        """The device for data that lies on `data`."""
        if self.device == "cpu":
            return HOST
        if self.device == "cuda":
            return max(data, 0)
        if self.device == "auto":
            return data if data != HOST else _automatic(os.getpid())
        return int(self.device.removeprefix("cuda:"))


def new_worker(device: int, threads: int) -> _core.Worker:
    try:
        return _core.Worker(device, threads)
    except DeviceError as error:
        if not (is_plain_fork() or (is_forked() and "initialization error" in str(error))):
            raise
        raise DeviceError(
            f"{error}; this process was forked, and CUDA needs workers that start by spawn, "
            "such as DataLoader(..., multiprocessing_context='spawn')"
        ) from None


_of_this_thread = threading.local()
_inherited: list[_core.Worker] = []  # A fork's child must not destroy its parent's streams.


def shared_worker(device: int, threads: int = 0) -> _core.Worker:
    """For calls that keep nothing, so that each need not start threads or a stream."""
    latest: dict[int, tuple[tuple[int, int], _core.Worker]] = vars(_of_this_thread).setdefault(
        "all", {}
    )
    key = os.getpid(), threads
    if device not in latest or latest[device][0] != key:
        if device in latest and latest[device][0][0] != key[0]:
            _inherited.append(latest[device][1])
        latest[device] = key, new_worker(device, threads)
    return latest[device][1]
