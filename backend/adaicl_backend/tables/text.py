"""Files of text, whole or line by line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import chardet

from adaicl_backend.errors import AdaICLError
from adaicl_backend.limits import FILE_BYTES, ROW_CHARACTERS
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions

_SAMPLE_BYTES = 2**16
# Unicode, and what Windows saves in each country. Others look too much like these to be guessed.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
)


class TextFile:
    """A file's lines, each with its own ending. They can be read any number of times."""

    def __init__(self, path: Path, source: object, options: FileOptions = NO_OPTIONS) -> None:
        self.path, self.source = path, source
        self.encoding = options.encoding or _encoding_of(path)
        self._errors = "replace" if options.allow_bad_rows else "strict"
        self.is_guessed = not (options.encoding or self.encoding.startswith("utf"))

    def __iter__(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding, errors=self._errors, newline="") as file:
                lines = iter(partial(file.readline, ROW_CHARACTERS + 1), "")
                for number, line in enumerate(lines, 1):
                    if len(line) > ROW_CHARACTERS:
                        limit = f"the limit of {ROW_CHARACTERS:,} characters"
                        raise AdaICLError(f"{self.source}, line {number} is longer than {limit}")
                    yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError as error:
            raise self._undecodable(error) from None

    def read(self) -> str:
        check_size(self.path, self.source)
        try:
            return self.path.read_text(self.encoding, self._errors).removeprefix("\ufeff")
        except UnicodeError as error:
            raise self._undecodable(error) from None

    def note(self) -> str:
        """A guess, with a piece of text by which the user can judge it."""
        words = (word for line in self for word in re.split(r"[\s,;]", line) if not word.isascii())
        return (
            f"Reading {self.source} as {self.encoding}, which gives {next(words, '')[:40]!r}. "
            "If that is garbled, name the encoding with --encoding."
        )

    def _undecodable(self, error: UnicodeError) -> AdaICLError:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" at {error.object[max(error.start - 30, 0) : error.end + 10]!r}"
        return AdaICLError(
            f"{self.source} is not {self.encoding} text{near}. Save it as UTF-8, or name its "
            "encoding with --encoding."
        )


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(partial(file.read, _SAMPLE_BYTES), b"")
        first = next(blocks, b"")
        # ASCII reads the same in most encodings, so it tells nothing.
        sample = next((one for one in chain([first], blocks) if not one.isascii()), first)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found and found.startswith("utf"):
        return found
    # One broken byte in UTF-8 must be an error. In a code page it would garble every accent.
    beyond_ascii = [one for one in sample.decode(errors="replace") if not one.isascii()]
    is_mostly_utf8 = 2 * beyond_ascii.count("\ufffd") <= len(beyond_ascii)
    return found if found and not is_mostly_utf8 else "utf-8"


def check_size(path: Path, source: object) -> None:
    """For a file that is held in memory whole."""
    if path.stat().st_size > FILE_BYTES:
        raise AdaICLError(
            f"{source} is larger than the limit of 1 GB. Save it as JSON Lines, CSV or Parquet, "
            "and take a part of it with adaicl sample."
        )


@contextmanager
def reading(source: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AdaICLError(f"{source} cannot be read: {error.strerror or error}") from None


def read_text(path: Path) -> str:
    with reading(path):
        return TextFile(path, path).read()
