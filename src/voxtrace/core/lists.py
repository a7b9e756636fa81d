"""Lists: from an argument that takes one thing or several, and into batches."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

Item = TypeVar("Item")


def listed(given: Item | Iterable[Item], lone: type[Item]) -> list[Item]:
    """Something of the type `lone` is one item, so that a name is not taken for a list of its letters."""
    return [given] if isinstance(given, lone) else list(cast(Iterable[Item], given))


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[at : at + size] for at in range(0, len(items), size)]
