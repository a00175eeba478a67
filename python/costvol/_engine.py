"""What the matchers and the pipelines share: a core object for each process and device."""

import contextlib
import copy
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, Protocol, TypeVar

from costvol import _core
from costvol._arrays import Array, ArrayT, Exchange, device_of
from costvol._devices import HOST, Placement, new_worker
from costvol._health import HealthRecord
from costvol._in_flight import InFlight, Layout


class _HoldsMemory(Protocol):
    def memory_bytes(self) -> int: ...


Core = TypeVar("Core", bound=_HoldsMemory)

FRAMES_IN_FLIGHT = 4


class _InProcess(Generic[Core]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.cores: dict[int, tuple[_core.Worker, Core]] = {}
        self.device_in_use: int | None = None  # By an engine that remembers its frames.
        self.batch_queues: dict[int, _core.Queue] = {}


class Engine(Generic[Core]):
    _image_names = "left", "right"
    _OURS: tuple[str, ...] = ("_options", "_placement", "_processes")

    def __init__(self, device: object, threads: int | None, options: Mapping[str, object]) -> None:
        self._placement = Placement(device, threads)
        self._options = copy.deepcopy(dict(options))  # Cores are made later too.
        # A fork's child gets its own entry: the parent's has a stream, and maybe a lock held.
        self._processes: dict[int, _InProcess[Core]] = {}
        # This checks the options now. With auto it must not start CUDA, as a fork may follow.
        is_automatic = self._placement.device == "auto"
        with self._locked(HOST if is_automatic else self._placement.choose()):
            pass

    @property
    def options(self) -> dict[str, object]:
        """A copy of the options that were given."""
        return copy.deepcopy(self._options)

    @property
    def memory_bytes(self) -> int:
        """The working memory held."""
        state = self._here()
        with state.lock:
            held = sum(core.memory_bytes() for _, core in state.cores.values())
            return held + sum(queue.memory_bytes() for queue in state.batch_queues.values())

    def __repr__(self) -> str:
        arguments = (f"{name}={value!r}" for name, value in self._keywords().items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    # A pickle has the constructor's arguments, which no later version may rename.
    def __getstate__(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name not in self._OURS}
        return {"positional": self._positional(), "keywords": self._keywords(), "attributes": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(*state["positional"])
        keywords = dict(state["keywords"])
        self._placement = Placement(keywords.pop("device"), keywords.pop("threads"))
        self._options = keywords
        self._processes = {}
        vars(self).update(state["attributes"])

    def _keywords(self) -> dict[str, object]:
        placement = self._placement
        return {**self._options, "device": placement.device, "threads": placement.threads}

    def _positional(self) -> tuple[object, ...]:
        return ()

    def _restore(self, *positional: Any) -> None:
        """Takes what `_positional` gave."""

    def _make_core(self, worker: _core.Worker) -> Core:
        raise NotImplementedError

    def _here(self) -> _InProcess[Core]:
        return self._processes.get(os.getpid()) or self._processes.setdefault(
            os.getpid(), _InProcess()
        )

    @contextlib.contextmanager
    def _locked(self, device: int) -> Iterator[tuple[_core.Worker, Core]]:
        state = self._here()
        with state.lock:
            if device not in state.cores:
                worker = new_worker(device, self._placement.threads)
                state.cores[device] = worker, self._make_core(worker)
            yield state.cores[device]

    @contextlib.contextmanager
    def _call(self, name: str, first: ArrayT) -> Iterator[tuple[Exchange[ArrayT], Core]]:
        device = self._placement.choose(device_of(name, first))
        with self._locked(device) as (worker, core), Exchange(worker, first) as arrays:
            yield arrays, core

    def _new_queue(self, core: Core, frames: int) -> _core.Queue:
        limit: Any = self._options.get("memory_limit")
        return _core.Queue(core, frames, int(limit or 0))

    def _batch(
        self, first: ArrayT, second: Array, pixel_shape: tuple[int, ...], out: ArrayT | None
    ) -> ArrayT:
        names = self._image_names
        with self._call(names[0], first) as (arrays, core):
            pair = arrays.view(names[0], first), arrays.view(names[1], second)
            result, view = arrays.output((*pair[0].shape[:3], *pixel_shape), out=out)
            queues, device = self._here().batch_queues, arrays.worker.device
            if device not in queues:
                queues[device] = self._new_queue(core, FRAMES_IN_FLIGHT)
            queues[device].run_batch(*pair, view)
        return arrays.finished(result)

    def _each(
        self,
        pairs: Iterable[tuple[ArrayT, Array]],
        frames: int,
        layout_of: Callable[[_core.View], Layout],
        health: HealthRecord | None = None,
    ) -> Iterator[ArrayT]:
        def open_queue(first: ArrayT) -> tuple[_core.Worker, _core.Queue]:
            device = self._placement.choose(device_of(self._image_names[0], first))
            with self._locked(device) as (worker, core):
                return worker, self._new_queue(core, frames)

        return InFlight(self._image_names, open_queue, layout_of, health).results(pairs)
