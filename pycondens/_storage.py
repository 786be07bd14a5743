"""Fitted objects as JSON and plain arrays, in one zip archive. See docs/saved-models.md.

The names given to `stored`, and the fields of those classes, are the file format: changing
either needs a new `FORMAT_VERSION` and a migration.
"""

import dataclasses
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

FORMAT = "condens"
FORMAT_VERSION = 1

Class = TypeVar("Class", bound=type)

_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}


class UnstorableError(ValueError):
    """A model holds an object that the file format has no place for."""


def stored(name: str) -> Callable[[Class], Class]:
    """Let a dataclass or an estimator be saved, under a name that outlives its module."""

    def register(cls: Class) -> Class:
        _CLASSES[name], _NAMES[cls] = cls, name
        return cls

    return register


class _Writer:
    """Flattens objects into a list, so that shared parts are written once."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[np.ndarray] = []
        self.seen: dict[int, tuple[Any, dict[str, int]]] = {}

    def write(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not np.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.write(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.write(list(value))}
        if isinstance(value, dict):
            return {"dict": self.write([[key, item] for key, item in value.items()])}
        if id(value) not in self.seen:
            self.seen[id(value)] = value, self._add(value)
        return self.seen[id(value)][1]

    def _add(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"labels": self.write(value.tolist())}
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if type(value) not in _NAMES:
            raise UnstorableError(
                f"This model holds a {type(value).__name__}, which cannot be stored as JSON and "
                "plain arrays. Refit without it, or use pickle, which may not survive an upgrade."
            )
        entry: dict[str, Any] = {"type": _NAMES[type(value)]}
        if isinstance(value, BaseEstimator):
            entry["settings"] = self._settings(value)
            fields = {key: item for key, item in vars(value).items() if key.endswith("_")}
        else:
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        entry["fields"] = {key: self.write(item) for key, item in fields.items()}
        self.objects.append(entry)
        return {"object": len(self.objects) - 1}

    def _settings(self, estimator: BaseEstimator) -> dict[str, Any]:
        settings = {}
        for key, item in estimator.get_params(deep=False).items():
            try:
                settings[key] = self.write(item)
            except UnstorableError:
                continue  # a generator or a splitter steered the fit, but is no part of the result
        return settings


def to_bytes(value: Any) -> bytes:
    """Serialise any nesting of stored classes, arrays, lists, dicts and scalars."""
    writer = _Writer()
    root = writer.write(value)
    header = {"format": FORMAT, "version": FORMAT_VERSION, "root": root, "objects": writer.objects}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header, allow_nan=False))
        for number, array in enumerate(writer.arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def from_bytes(content: bytes, source: str = "This") -> Any:
    """Restore what `to_bytes` wrote; `source` names the file in error messages."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            header = json.loads(archive.read("model.json"))
            if header["format"] != FORMAT:
                raise KeyError("format")
            if header["version"] <= FORMAT_VERSION:
                return _restore(header, archive)
    except (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"{source} is not a condens model, or is truncated or damaged ({error})."
        ) from error
    raise ValueError(
        f"{source} has format version {header['version']}, newer than the version "
        f"{FORMAT_VERSION} that this release reads. Upgrade the package to open it."
    )


def _restore(header: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    objects: list[Any] = []
    readers: dict[str, Callable[[Any], Any]] = {
        "float": float,
        "tuple": lambda items: tuple(read(items)),
        "dict": lambda pairs: dict(read(pairs)),
        "labels": lambda items: np.array(read(items), dtype=object),
        "array": lambda number: np.load(io.BytesIO(archive.read(f"{number}.npy"))),
        "object": objects.__getitem__,
    }

    def read(value: Any) -> Any:
        if isinstance(value, list):
            return [read(item) for item in value]
        if isinstance(value, dict):
            ((tag, payload),) = value.items()
            return readers[tag](payload)
        return value

    for entry in header["objects"]:
        cls = _CLASSES[entry["type"]]
        fields = {key: read(item) for key, item in entry["fields"].items()}
        if issubclass(cls, BaseEstimator):
            estimator = cls(**{key: read(item) for key, item in entry["settings"].items()})
            vars(estimator).update(fields)
            objects.append(estimator)
        else:
            objects.append(cls(**fields))
    return read(header["root"])
