"""Where the engine's notices go."""

import sys
import warnings

from .errors import ShardwellWarning


def warn(message: str, hint: str | None = None) -> None:
    """Warns, at the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(_with_hint(message, hint), ShardwellWarning, stacklevel=level)


def note(message: str, hint: str | None) -> None:
    """Explains a choice, such as a detected format."""
    import logging  # Slow to import, and the command never needs it.

    logging.getLogger(__package__).info(_with_hint(message, hint))


def _with_hint(message: str, hint: str | None) -> str:
    return f"{message}\nhint: {hint}" if hint else message
