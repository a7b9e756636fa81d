"""Arguments that take one thing or several."""

from collections.abc import Iterable
from typing import TypeVar, cast

Item = TypeVar("Item")


def listed(given: Item | Iterable[Item], lone: type[Item]) -> list[Item]:
    """Something of the type `lone` is one item, so that a name is not taken for a list of its letters."""
    return [given] if isinstance(given, lone) else list(cast(Iterable[Item], given))
