"""What a user can say about a file that could be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileOptions:
    """Each is a flag of the commands that read files. None leaves it to the file."""

    encoding: str | None = None
    separator: str | None = None  # empty if each line is one cell
    quotes: bool | None = None  # whether they enclose cells, or are part of the text
    header_row: int | None = None  # counted from 1; 0 if there is no header
    no_label: str | None = None  # the answer that stands for no answer
    allow_bad_rows: bool = False


NO_OPTIONS = FileOptions()
