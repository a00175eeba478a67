"""What the package raises beside ValueError, TypeError and MemoryError."""


class FileError(ValueError, OSError):
    """A file cannot be read, understood or written."""


class DeviceError(ValueError, RuntimeError):
    """CUDA is absent, or one of its calls failed."""


class GpuWarning(UserWarning):
    """device="auto" passed over a GPU that cannot be used."""


class PairWarning(UserWarning):
    """A stereo pair looks swapped, unrectified, or out of range."""


class RigWarning(UserWarning):
    """A calibration leaves its lens or its size open, and may have been taken wrongly."""
