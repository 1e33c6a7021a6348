"""Git's binary patches: a file or a delta, deflated, in base 85."""

import base64
import io
import zlib
from collections.abc import Sequence
from itertools import takewhile

from fanlane.model.text import byte_size
from fanlane.patches.patch import BadPatch, Binary

FILE_LIMIT = 64 << 20
_DAMAGED = "its binary data is damaged"
_TOO_LARGE = f"its binary data unpacks to more than {byte_size(FILE_LIMIT)}"


def read_binary(lines: Sequence[str]) -> Binary:
    """`lines` follow "GIT binary patch". The second block, which undoes the first, is not needed."""
    kind = lines[0].partition(" ")[0] if lines else ""
    if kind not in ("literal", "delta"):
        raise BadPatch(_DAMAGED)
    packed = bytearray()
    for line in takewhile(bool, map(str.strip, lines[1:])):
        length = ord(line[0]) - ord("A") + 1 if line[0] <= "Z" else ord(line[0]) - ord("a") + 27
        try:
            packed += base64.b85decode(line[1:])[:length]
        except ValueError as error:
            raise BadPatch(_DAMAGED) from error
    return Binary("literal" if kind == "literal" else "delta", bytes(packed))


def apply_binary(binary: Binary, old: bytes) -> bytes:
    if binary.kind == "absent":
        raise BadPatch("it is binary, and the patch lacks its content (git diff --binary includes it)")
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(binary.packed, FILE_LIMIT + 1)
        if len(data) > FILE_LIMIT:
            raise BadPatch(_TOO_LARGE)
        if not unpacker.eof:
            raise BadPatch(_DAMAGED)
        return data if binary.kind == "literal" else _apply_delta(io.BytesIO(data), old)
    except (zlib.error, IndexError) as error:
        raise BadPatch(_DAMAGED) from error


def _apply_delta(delta: io.BytesIO, old: bytes) -> bytes:
    old_size, size = _size(delta), _size(delta)
    if size > FILE_LIMIT:
        raise BadPatch(_TOO_LARGE)
    new = bytearray()
    while len(new) <= size and (command := delta.read(1)):
        if command[0] & 0x80:
            # A copy. Each low bit says that one byte follows: four for the offset, three for the length.
            fields = bytes(delta.read(1)[0] if command[0] >> bit & 1 else 0 for bit in range(7))
            offset, length = int.from_bytes(fields[:4], "little"), int.from_bytes(fields[4:], "little")
            new += old[offset : offset + (length or 0x10000)]
        else:
            new += delta.read(command[0])
    if (len(old), len(new)) != (old_size, size):
        raise BadPatch(_DAMAGED)
    return bytes(new)


def _size(delta: io.BytesIO) -> int:
    size = 0
    for shift in range(0, 63, 7):
        byte = delta.read(1)[0]
        size |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return size
