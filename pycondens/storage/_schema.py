"""Which classes a file may hold, and what each one's stored form is."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

Class = TypeVar("Class", bound=type)


@dataclasses.dataclass(frozen=True)
class StoredType:
    """A class, and the arguments of `stored` that registered it."""

    cls: type
    name: str
    version: int
    constants: dict[str, Any]

    @cached_property
    def is_estimator(self) -> bool:
        return issubclass(self.cls, BaseEstimator)

    @cached_property
    def fields(self) -> list[str]:
        """A dataclass's fields, or the fitted attributes that an estimator annotates."""
        if not self.is_estimator:
            return [field.name for field in dataclasses.fields(self.cls)]
        annotated = (name for base in self.cls.__mro__ for name in inspect.get_annotations(base))
        return sorted({name for name in annotated if name.endswith("_")})

    @cached_property
    def settings(self) -> list[str]:
        """The arguments of an estimator's constructor."""
        return list(inspect.signature(self.cls).parameters) if self.is_estimator else []


BY_NAME: dict[str, StoredType] = {}
BY_CLASS: dict[type, StoredType] = {}


def stored(name: str, version: int = 1, **constants: Any) -> Callable[[Class], Class]:
    """Let a dataclass or an estimator be saved.

    Parameters
    ----------
    name : str
        The type's name in files, which outlives the names of the class and its module.
    version : int, default=1
        Raise it, and register an `upgrade`, when the fields or their meaning change.
    **constants
        Numbers in the source that give the fields their meaning. They are not written to files,
        but they are part of the `schema`, so changing one needs a new version too.
    """

    def register(cls: Class) -> Class:
        BY_NAME[name] = BY_CLASS[cls] = StoredType(cls, name, version, constants)
        return cls

    return register


def schema() -> dict[str, dict[str, Any]]:
    """Describe the stored form of each of this package's types, in values that JSON can hold."""
    package = __name__.partition(".")[0]
    return {
        name: {
            "version": each.version,
            "fields": sorted(each.fields),
            "settings": sorted(each.settings),
            "constants": {key: np.array(value).tolist() for key, value in each.constants.items()},
        }
        for name, each in sorted(BY_NAME.items())
        if each.cls.__module__.startswith(f"{package}.")
    }
