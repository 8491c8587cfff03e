"""Reads a Zstandard file. The library's own reader takes a cut for the end."""

from io import BufferedReader, RawIOBase
from typing import Any

from zstandard import ZstdDecompressor, ZstdError

PACKED_BYTES = 8192  # Small, since a step's output can be thousands of times its input.


class Archive(RawIOBase):
    def __init__(self, file: BufferedReader) -> None:
        self._file, self._held = file, memoryview(b"")
        self._frame = ZstdDecompressor().decompressobj()
        self.is_cut = False  # Known once the end is reached.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._held:
            packed = self._frame.unused_data or self._file.read(PACKED_BYTES)
            if not packed:
                self.is_cut = not self._frame.eof
                return 0
            if self._frame.eof:
                self._frame = ZstdDecompressor().decompressobj()
            try:
                self._held = memoryview(self._frame.decompress(packed))
            except ZstdError as error:
                raise OSError(str(error)) from error
        count = min(len(buffer), len(self._held))
        buffer[:count], self._held = self._held[:count], self._held[count:]
        return count
