"""What JSON has for the values that the native encoder does not know. Neither numpy nor pandas is imported."""

import base64
import dataclasses
import datetime
import decimal
import enum
import ipaddress
import numbers
import pathlib
import uuid
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Any

_SPELT = (uuid.UUID, pathlib.PurePath, ipaddress.IPv4Address, ipaddress.IPv6Address)
_MISSING = ("NAType", "NaTType")


def plain(value: Any) -> object:  # noqa: ANN401
    """A value that is nearer to JSON, or bytes that are JSON as they stand. Raises `TypeError` if there is none."""
    match value:
        case _ if type(value).__name__ in _MISSING:
            return None
        case _ if hasattr(value, "tolist"):
            return _from_array(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case int():
            return int.__repr__(value).encode()
        case decimal.Decimal():
            return str(value).encode() if value.is_finite() else float(value)
        case enum.Enum():
            return value.value
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case Mapping():
            return dict(value)
        case AbstractSet():
            # A set's own order differs from one process to the next.
            return sorted(value, key=repr)
        case Sequence() if not isinstance(value, str):
            return list(value)
        case _ if isinstance(value, _SPELT):
            return str(value)
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"JSON has nothing for a value of type {type(value).__name__}")


def _from_array(array: Any) -> object:  # noqa: ANN401
    """Takes numpy's scalars too."""
    dtype = getattr(array, "dtype", None)
    # In nanoseconds a time would come out as a bare integer, and a long double as itself.
    code: str = getattr(dtype, "char", "")
    wanted = {"M": "datetime64[us]", "m": "timedelta64[us]", "g": "float64"}.get(code)
    return (array.astype(wanted) if wanted else array).tolist()


def name(key: object) -> str:
    """A field's name, for a key that is not a string."""
    if isinstance(key, numbers.Integral) and not isinstance(key, bool):
        return str(int(key))
    raise TypeError(f"the key {key!r} is neither a string nor an integer")
