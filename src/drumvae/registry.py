"""Names for swappable parts, given by decorator or by entry point."""

import inspect
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, Generic, TypeVar

from drumvae.errors import PartError

T = TypeVar("T")
C = TypeVar("C", bound=type)

KINDS = ("frontend", "model", "inverter", "sampler")


@cache
def _installed() -> Any:
    return entry_points()  # reads every installed package, so once serves all four kinds


def advertised(kind: str) -> EntryPoints:
    """The entry points of one kind of part, none of them imported."""
    return _installed().select(group=f"drumvae.{kind}s")


def _address(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


class Registry(Generic[T]):
    """The known subclasses of ``base``. An installed one is imported when it is first used."""

    def __init__(self, kind: str, base: type[T]) -> None:
        self.kind = kind
        self.base = base
        self._classes: dict[str, type[T]] = {}

    def names(self) -> list[str]:
        """Every name that can be asked for, sorted."""
        return sorted(self._classes.keys() | advertised(self.kind).names)

    def register(self, name: str) -> Callable[[C], C]:
        """Return a class decorator that makes a part known as ``name``."""

        def decorate(cls: C) -> C:
            self._check_base(name, cls)
            others = self._sources(name) - {_address(cls)}
            # Running a notebook cell again redefines its class, which is no clash.
            if self._classes.get(name, cls) is not cls and cls.__module__ != "__main__":
                others.add(_address(self._classes[name]))
            if others and not self._advertises(name, cls):
                raise PartError(
                    f"The {self.kind} name {name!r} is already taken by {min(others)}. "
                    "Register under another name."
                )
            self._classes[name] = cls
            return cls

        return decorate

    def get(self, name: str) -> type[T]:
        """The class that is registered as ``name``."""
        if name not in self._classes:
            self._classes[name] = self._load(name)
        return self._classes[name]

    def create(self, part: str | T, arguments: Mapping[str, Any] | None = None) -> T:
        """Build the part that a name stands for. An instance is returned as it is."""
        if isinstance(part, self.base):
            return part
        if not isinstance(part, str):
            raise PartError(
                f"The {self.kind} must be a registered name or an instance of "
                f"{self.base.__name__}, not {part!r}."
            )
        cls, arguments = self.get(part), arguments or {}
        try:
            inspect.signature(cls.__init__).bind(None, **arguments)
        except TypeError as error:
            raise PartError(f"Cannot build the {self.kind} {part!r}: {error}.") from error
        return cls(**arguments)

    def name_of(self, part: T) -> str:
        """The name under which a part's own class is registered."""
        cls = type(part)
        for name in self.names():
            if self._classes.get(name) is cls or _address(cls) in self._sources(name):
                return name
        for name in self.names():
            if self._advertises(name, cls):
                return name
        raise PartError(
            f"{cls.__name__} has no registered name, so it could not be loaded again. "
            f"Decorate it with @drumvae.{self.kind}s.register(name)."
        )

    def _sources(self, name: str) -> set[str]:
        sources = {point.value for point in advertised(self.kind).select(name=name)}
        return sources | {_address(self._classes[name])} if name in self._classes else sources

    def _advertises(self, name: str, cls: type) -> bool:
        """Whether the entry point ``name`` leads to ``cls``, perhaps through a re-export."""
        package = cls.__module__.partition(".")[0]
        return any(
            point.attr == cls.__name__ and point.module.partition(".")[0] == package
            for point in advertised(self.kind).select(name=name)
        )

    def _load(self, name: str) -> type[T]:
        points = {point.value: point for point in advertised(self.kind).select(name=name)}
        if not points:
            close = get_close_matches(name, self.names(), n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "Is its plugin installed?"
            raise PartError(
                f"Unknown {self.kind} {name!r}. {hint} Known: {', '.join(self.names())}."
            )
        if len(points) > 1:
            raise PartError(
                f"The {self.kind} name {name!r} is claimed by {' and '.join(sorted(points))}. "
                "Uninstall one of them."
            )
        ((source, point),) = points.items()
        try:
            cls = point.load()
        except Exception as error:
            raise PartError(
                f"The {self.kind} {name!r} ({source}) failed to load: {error}"
            ) from error
        self._check_base(name, cls)
        return cls

    def _check_base(self, name: str, cls: object) -> None:
        if not (isinstance(cls, type) and issubclass(cls, self.base)):
            raise PartError(
                f"The {self.kind} {name!r} must be a subclass of "
                f"drumvae.{self.kind}s.{self.base.__name__}."
            )
