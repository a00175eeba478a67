"""Shares arrays of any library with the core, and makes results of the same kind."""

import sys
from types import TracebackType
from typing import Any, Generic, Protocol, TypeVar, cast

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._devices import HOST, shared_worker


class Array(Protocol):
    """A NumPy array, or a tensor of PyTorch, CuPy, JAX or any other library with DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


ArrayT = TypeVar("ArrayT", bound=Array)

ABSENT = _core.View("", None)

_DLPACK_CUDA = (2, 13)  # Device memory, and managed memory.


def _is_torch(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def device_of(name: str, array: Any) -> int:
    if _is_torch(array):
        if not (array.is_cuda or array.is_cpu):
            raise ValueError(f"{name} is on {array.device}; it must be on the CPU or on CUDA")
        return int(array.get_device())
    if isinstance(array, numpy.ndarray):
        return HOST
    if not hasattr(array, "__dlpack_device__"):
        kind = "None" if array is None else f"a {type(array).__name__}"
        raise TypeError(f"{name} is {kind}; it must be a NumPy array or a DLPack tensor")
    device_type, index = array.__dlpack_device__()
    return int(index) if device_type in _DLPACK_CUDA else HOST


def _addressable(array: NDArray[Any]) -> NDArray[Any]:
    """Copies only what strides cannot describe: another byte order, or a packed record's field."""
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _unmasked(name: str, array: NDArray[Any], masked_as: float | None = None) -> NDArray[Any]:
    """A plain array, with `masked_as` for what was masked. Without that, nothing may be masked."""
    if not isinstance(array, numpy.ma.MaskedArray):
        return array
    if not numpy.ma.getmaskarray(array).any():
        return numpy.asarray(array)
    if masked_as is None:
        raise ValueError(
            f"{name} has masked elements, but needs a value in each; give them one with .filled()"
        )
    return numpy.where(numpy.ma.getmaskarray(array), array.dtype.type(masked_as), array.data)


def _float_field(array: NDArray[Any]) -> NDArray[Any]:
    """Any float type becomes the float32 that the core takes, with NaN for what was masked."""
    plain = numpy.asarray(array)
    if plain.dtype.kind != "f":
        return plain  # The core says what is wrong with the type.
    if not isinstance(array, numpy.ma.MaskedArray):
        return plain.astype(numpy.float32, copy=False)
    masked = numpy.ma.getmaskarray(array)
    if masked.ndim == 3:
        # A vector or a point goes as a whole. A point's packed colour may look like NaN, and stays.
        is_coordinate = numpy.arange(masked.shape[2]) < 3
        masked = masked[..., :3].any(axis=2, keepdims=True) & is_coordinate
    return numpy.where(masked, numpy.nan, plain).astype(numpy.float32, copy=False)


def _export_for_writing(name: str, array: Any, stream: int | None) -> object:
    """Only DLPack 1 can mark an export as read-only. JAX does not, so the array is asked too."""
    refusal = ValueError(f"{name} is read-only or immutable; it must be writable")
    takes_assignment = hasattr(array, "__setitem__")
    if takes_assignment:
        try:
            array[:0, ...] = array[:0, ...]
        except (TypeError, ValueError, RuntimeError) as error:
            raise refusal from error
    try:
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except (TypeError, NotImplementedError):
            capsule = array.__dlpack__(stream=stream)
    except BufferError as error:
        raise refusal from error
    if not takes_assignment and "dltensor_versioned" not in repr(capsule):
        raise refusal
    return capsule


class Exchange(Generic[ArrayT]):
    """The arrays of one call. As a context manager, it orders the call with their GPU work."""

    def __init__(self, worker: _core.Worker, first: ArrayT) -> None:
        """Results will be of the kind of `first`, and on its device."""
        self.worker = worker
        self._first: Any = first
        self._torch_stream: int | None = None
        self._must_wait = False
        self._stale_masks: list[NDArray[numpy.bool_]] = []

    def __enter__(self) -> "Exchange[ArrayT]":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._torch_stream is not None:
            self.worker.lead(self._torch_stream)
        if self._must_wait:
            self.worker.synchronize()
        if error is None:
            for mask in self._stale_masks:
                mask[...] = False

    def view(self, name: str, array: Any, is_output: bool = False) -> _core.View:
        device = device_of(name, array)
        if device not in (HOST, self.worker.device):
            place = "the CPU" if self.worker.device == HOST else f"cuda:{self.worker.device}"
            raise ValueError(f"{name} is on cuda:{device}, but the work runs on {place}")
        shared: object
        if isinstance(array, numpy.ndarray):
            shared = self._from_numpy(name, array, is_output)
        elif _is_torch(array):
            shared = self._from_torch(name, array, is_output)
        elif device == HOST:
            shared = _export_for_writing(name, array, None) if is_output else array
        else:
            # DLPack orders the producer's work before ours, but has no way back.
            stream = self.worker.stream
            if is_output:
                shared = _export_for_writing(name, array, stream)
            else:
                shared = array.__dlpack__(stream=stream)
            self._must_wait = True
        return _core.View(name, shared, is_output)

    def optional(self, name: str, array: Any) -> _core.View:
        return ABSENT if array is None else self.view(name, array)

    def field(self, name: str, array: Any) -> _core.View:
        """An optional map or flow. NumPy's may be of any float type, and masked."""
        if isinstance(array, numpy.ndarray):
            array = _float_field(array)
        return self.optional(name, array)

    def output(
        self, shape: tuple[int, ...], dtype: str = "float32", out: Any = None
    ) -> tuple[Any, _core.View]:
        """A new array, or else `out`, and its view. Pass a new one to `finished` afterwards."""
        if out is not None:
            return out, self.view("out", out, is_output=True)
        first = self._first
        array: Any
        if isinstance(first, numpy.ndarray):
            array = numpy.empty(shape, dtype)
        elif _is_torch(first):
            array = first.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
        else:
            array = _Unwritten(_core.empty(shape, dtype, device_of("the input", first)))
            return array, _core.View("out", array.memory, True)
        return array, self.view("out", array, is_output=True)

    def finished(self, array: Any) -> ArrayT:
        """Call it after the block: a library of immutable arrays must see only final values."""
        if isinstance(array, _Unwritten):
            first = self._first
            if hasattr(first, "__array_namespace__"):
                library = first.__array_namespace__()
            else:
                library = sys.modules.get(type(first).__module__.partition(".")[0])
            array = getattr(library, "from_dlpack", lambda plain: plain)(array.memory)
        return cast(ArrayT, array)

    def _from_numpy(self, name: str, array: NDArray[Any], is_output: bool) -> NDArray[Any]:
        if not is_output:
            return _addressable(_unmasked(name, array))
        if isinstance(array, numpy.ma.MaskedArray) and numpy.ma.getmaskarray(array).any():
            if array.hardmask:
                raise ValueError(f"{name} has a hard mask; every element must be writable")
            self._stale_masks.append(numpy.ma.getmaskarray(array))  # As an assignment would unmask.
        return numpy.asarray(array)

    def _from_torch(self, name: str, tensor: Any, is_output: bool) -> object:
        torch = sys.modules["torch"]
        if tensor.layout != torch.strided:
            raise TypeError(f"{name} has the layout {tensor.layout}; it must be dense")
        if is_output and tensor.requires_grad:
            raise ValueError(f"{name} requires a gradient; matchers have none")
        if not is_output:
            tensor = tensor.resolve_neg()
        elif not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)  # A graph may have saved its values.
        if tensor.is_cuda:
            stream = torch.cuda.current_stream(tensor.device).cuda_stream
            self.worker.follow(stream)
            self._torch_stream = stream
        return torch.utils.dlpack.to_dlpack(tensor)


class _Unwritten:
    """The library's own memory, which will become another library's array."""

    def __init__(self, memory: object) -> None:
        self.memory = memory


def to_numpy(name: str, array: Any, masked_as: float | None = None) -> NDArray[Any]:
    """For files and scores. Only an array on a GPU, or with masked elements, is copied."""
    device = device_of(name, array)
    if isinstance(array, numpy.ndarray):
        return _addressable(_unmasked(name, array, masked_as))
    if _is_torch(array):
        is_unknown_to_numpy = array.dtype == sys.modules["torch"].bfloat16
        return numpy.asarray((array.float() if is_unknown_to_numpy else array).numpy(force=True))
    if device == HOST:
        return numpy.from_dlpack(array)
    with Exchange(shared_worker(device), array) as arrays:
        return _core.to_host(arrays.worker, arrays.view(name, array))


def field_view(name: str, field: Array) -> _core.View:
    """Any float type becomes the float32 that files and scores take."""
    values = field if isinstance(field, numpy.ndarray) else to_numpy(name, field)
    return _core.View(name, _addressable(_float_field(values)))
