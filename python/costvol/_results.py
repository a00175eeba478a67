"""What lets a dataclass of arrays pass through a DataLoader."""

import abc
from collections.abc import Iterator, Mapping
from typing import Any


class _AlsoFromMapping(abc.ABCMeta):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) == 1 and isinstance(arguments[0], Mapping):
            return super().__call__(**arguments[0])
        return super().__call__(*arguments, **keywords)


class Arrays(Mapping[str, Any], metaclass=_AlsoFromMapping):
    """PyTorch collates and pins a mapping, and then calls its class with the new one."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))
