"""The one exception whose message is shown to users, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, a setting or a folder cannot be used. The message names it and the cause."""


@contextmanager
def as_input_error(what: str) -> Iterator[None]:
    """Turn whatever a library raises on a user's file into an `InputError` that starts `what`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{what} ({' '.join(cause.split())[:200]})") from error


@contextmanager
def prefix_error(name: object) -> Iterator[None]:
    """Put the name of a file before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
