"""What the package raises beside ValueError, TypeError and MemoryError."""


class FileError(ValueError, OSError):
    """A file cannot be read, understood or written."""


class DeviceError(ValueError, RuntimeError):
    """CUDA is absent, or one of its calls failed."""


class GpuWarning(UserWarning):
    """device="auto" passed over a GPU that cannot be used."""


class PairWarning(UserWarning):
    """A stereo pair looks partly out of range or blank, or was matched by `force`."""


class RigWarning(UserWarning):
    """A pair was taken as raw, though it does not show clearly that it is."""
