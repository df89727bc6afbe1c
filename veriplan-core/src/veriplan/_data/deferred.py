"""Fields that are slow to work out and often never read, such as a fix."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Deferred(Generic[T]):
    """An optional dataclass field that takes a value, or a function to call on the first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: T | Callable[[], T | None] | None) -> None:
        value = None if value is self else value
        vars(instance)[self._name] = _Once(value) if callable(value) else value

    def __get__(self, instance: object, owner: type) -> T | None:
        value: T | _Once[T] | None = None if instance is None else vars(instance)[self._name]
        return value.get() if isinstance(value, _Once) else value


class _Once(Generic[T]):
    def __init__(self, find: Callable[[], T | None] | None, value: T | None = None) -> None:
        self._find, self._value = find, value

    def get(self) -> T | None:
        if self._find:
            self._value, self._find = self._find(), None
        return self._value

    def __reduce__(self) -> tuple[object, ...]:
        """The function needs the checkers of this process, so another process gets its result."""
        return _Once, (None, self.get())
