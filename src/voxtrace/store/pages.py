"""The parts of an SQLite file that hold no data, by https://sqlite.org/fileformat2.html.

`PRAGMA secure_delete` zeroes a row where it is deleted. But when SQLite rebalances a tree, the rows that it moves can
stay in the unused middle of their former page, and only VACUUM, which rewrites the whole file, would clear them.
"""

import struct
from collections.abc import Iterable, Iterator
from typing import IO

_FILE_HEADER = struct.Struct(">16xH14xI")  # the page size, and the freelist's first trunk page
_PAGE_HEADER = struct.Struct(">BHHHxI")  # kind, first freeblock, cells, where cells start, and an interior's last child
_INTERIOR, _LEAF = (2, 5), (10, 13)  # of an index, and of a table

_Unused = tuple[int, bytes]
"""A place in the file, and what is there."""


class DamagedPageError(Exception):
    pass


def leftovers(file: IO[bytes], roots: Iterable[int]) -> list[slice]:
    """The unused parts that are not all zeros. `roots` are the first pages of all tables and indexes.

    Overflow pages, which hold most of any large value, are not read: they never move, and are zeroed when freed.
    """
    pages = _Pages(file)
    try:
        unused = (part for parts in (pages.in_trees([1, *roots]), pages.in_freelist()) for part in parts)
        return [slice(at, at + len(content)) for at, content in unused if content != bytes(len(content))]
    except struct.error as error:
        raise DamagedPageError("a page points beyond its end") from error


class _Pages:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._seen = file, set[int]()
        file.seek(0)
        size, self._first_trunk = _FILE_HEADER.unpack(file.read(_FILE_HEADER.size))
        self._size = 1 << 16 if size == 1 else size

    def in_trees(self, numbers: list[int]) -> Iterator[_Unused]:
        """Of each page, the gap before its cells, and the freeblocks among them."""
        while numbers:
            at, page = self._read(number := numbers.pop())
            header = 100 if number == 1 else 0
            kind, block, count, start, last_child = _PAGE_HEADER.unpack_from(page, header)
            pointers, start = header + (12 if kind in _INTERIOR else 8), start or 1 << 16
            cells = struct.unpack_from(f">{count}H", page, pointers)
            if kind not in _INTERIOR + _LEAF or start > min(cells, default=self._size):
                raise DamagedPageError(f"page {number} is not part of a tree")
            if kind in _INTERIOR:
                numbers += [last_child, *(struct.unpack_from(">I", page, cell)[0] for cell in cells)]
            yield at + pointers + 2 * count, page[pointers + 2 * count : start]
            while block:
                following, length = struct.unpack_from(">HH", page, block)
                if block < start or any(block <= cell < block + length for cell in cells):
                    raise DamagedPageError(f"the free space of page {number} is in use")
                yield at + block + 4, page[block + 4 : block + length]
                start, block = block + max(length, 4), following

    def in_freelist(self) -> Iterator[_Unused]:
        """A trunk page lists leaf pages, which hold nothing."""
        trunk = self._first_trunk
        while trunk:
            at, page = self._read(trunk)
            trunk, count = struct.unpack_from(">II", page)
            yield at + 8 + 4 * count, page[8 + 4 * count :]
            yield from map(self._read, struct.unpack_from(f">{count}I", page, 8))

    def _read(self, number: int) -> _Unused:
        self._file.seek(at := max(number - 1, 0) * self._size)
        if not number or number in self._seen or len(page := self._file.read(self._size)) < self._size:
            raise DamagedPageError(f"page {number} is missing, or is used twice")
        self._seen.add(number)
        return at, page
