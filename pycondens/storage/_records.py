"""Objects as raw records of their fields, and back again through any upgrades."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._schema import BY_CLASS, BY_NAME


class UnstorableError(ValueError):
    """A model holds an object that the file format has no place for."""


class UnknownTypeError(Exception):
    """A file holds a type, or a version of one, that nothing has registered."""


@dataclass(frozen=True)
class Record:
    """An object as a file holds it. In a record that was read, its parts are records too.

    Attributes
    ----------
    type, version : as given to `stored` by the release that wrote it.
    fields : its values, by name.
    settings : for an estimator, the arguments of its constructor.
    """

    type: str
    version: int
    fields: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)


_NESTED = {list, tuple, dict, Record}

Upgrade: TypeAlias = Callable[[Record], Record]

UPGRADES: dict[tuple[str, int], Upgrade] = {}


def upgrade(name: str, version: int) -> Callable[[Upgrade], Upgrade]:
    """Register a function that turns a record of an old version into a newer one.

    The result may be of another type. A record is upgraded before its parts are, so the function
    finds them as they were written, and can hand them what only their parent knows.
    """

    def register(function: Upgrade) -> Upgrade:
        UPGRADES[name, version] = function
        return function

    return register


def to_record(value: Any) -> Record:
    """The record of one object, whose parts are left as they are."""
    if type(value) not in BY_CLASS:
        raise UnstorableError(
            f"This model holds a {type(value).__name__}, which cannot be stored as JSON and "
            "plain arrays. Refit without it, or use pickle, which may not survive an upgrade."
        )
    kind = BY_CLASS[type(value)]
    fields = {name: getattr(value, name) for name in kind.fields if hasattr(value, name)}
    settings = {name: getattr(value, name) for name in kind.settings}
    return Record(kind.name, kind.version, fields, settings)


def build(root: Any) -> Any:
    """Replace the records in a nesting of values by objects, each shared one by the same object."""
    built: dict[int, tuple[Record, Any]] = {}  # holding the record keeps its id from being reused

    def visit(value: Any) -> Any:
        kind = type(value)
        if kind is list or kind is tuple:
            return kind([visit(item) if type(item) in _NESTED else item for item in value])
        if kind is dict:
            return {k: visit(item) if type(item) in _NESTED else item for k, item in value.items()}
        if kind is not Record:
            return value
        if id(value) not in built:
            record = _upgraded(value)
            settings = record.settings and visit(record.settings)
            built[id(value)] = value, _new(record.type, visit(record.fields), settings)
        return built[id(value)][1]

    return visit(root)


def _upgraded(record: Record) -> Record:
    while (record.type, record.version) in UPGRADES:
        record = UPGRADES[record.type, record.version](record)
    if record.type not in BY_NAME or record.version != BY_NAME[record.type].version:
        raise UnknownTypeError(f"version {record.version} of the type {record.type!r}")
    return record


def _new(name: str, fields: dict[str, Any], settings: dict[str, Any]) -> Any:
    kind = BY_NAME[name]
    if not kind.is_estimator:
        return kind.cls(**fields)
    if strays := sorted(set(fields) - set(kind.fields)):
        raise ValueError(f"the type {name!r} has no field {strays[0]!r}")
    estimator = kind.cls(**settings)
    vars(estimator).update(fields)
    return estimator
