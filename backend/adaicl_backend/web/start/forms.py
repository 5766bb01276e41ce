"""Read the first page's forms."""

import re
import shutil
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import cast, get_args

from flask import abort, request

from adaicl_backend import limits
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.choices import Maker, ProjectChoices, Proposal
from adaicl_backend.instance.references import distinct, listed
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.tables.options import FileOptions

ENCODINGS = "utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "mac-roman", "cp932", "gb18030"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "none": ""}
_LONGEST_NAME = 50


def save_uploads(folder: Path) -> list[Path]:
    """In place of the last ones. The browser's name for each is kept as far as it is harmless."""
    if (request.content_length or 0) > limits.REQUEST_BYTES:
        abort(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, too_large())
    if not (uploads := [one for one in request.files.getlist("file") if one]):
        abort(HTTPStatus.BAD_REQUEST, "Choose a file.")
    if sum(one.stream.seek(0, 2) for one in uploads) > limits.UPLOAD_BYTES:
        abort(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, too_large())
    shutil.rmtree(folder, ignore_errors=True)
    paths = list[Path]()
    try:
        folder.mkdir(0o700)
        for number, upload in enumerate(uploads, 1):
            name = re.sub(r"[^\w .()-]", "_", upload.filename or "")[-_LONGEST_NAME:].strip(". ")
            path = folder / (name or "upload")
            paths.append(path.with_stem(f"{path.stem} ({number})") if path.exists() else path)
            upload.stream.seek(0)
            upload.save(paths[-1])
    except OSError as error:
        raise AdaICLError(f"The file cannot be saved: {error.strerror}") from None
    return paths


def too_large() -> str:
    limit = limits.UPLOAD_BYTES // 10**6
    return f"The file is past the limit of {limit} MB. Stop AdaICL, and run: adaicl start FILE"


def file_options(earlier: FileOptions) -> FileOptions:
    form = request.form
    row = form.get("header_row", type=int)
    return replace(
        earlier,
        encoding=form["encoding"] if form.get("encoding") in ENCODINGS else None,
        separator=SEPARATORS.get(form.get("separator", "")),
        header_row=row if row is not None and 0 <= row <= 9999 else None,
    )


def typed_labels() -> list[tuple[str, str]]:
    form = request.form
    return list(zip(form.getlist("label"), form.getlist("description"), strict=False))


def choices(proposal: Proposal) -> ProjectChoices:
    """All but the labels. Columns go by their number, since a browser changes line breaks."""
    form, job = request.form, request.form.get("job")
    text = [c for n, c in enumerate(proposal.table.columns) if str(n) in form.getlist("text")]
    makers = {
        column.name: cast(Maker, maker)
        for number, column in enumerate(proposal.columns)
        if (maker := form.get(f"maker-{number}")) in get_args(Maker)
    }
    return ProjectChoices(
        text=proposal.choices.text if proposal.choices.config else text,
        question=form.get("question", "").strip(),
        config=proposal.choices.config,
        find=form.get("find", "").strip() if job == "find" else "",
        count=job == "count",
        makers=makers,
    )


def check_answered(proposal: Proposal, chosen: ProjectChoices) -> None:
    if request.form.get("job") == "find" and not chosen.find:
        raise AdaICLError("Choose the label to find.")
    for column in proposal.columns:
        if column.is_likely and column.name not in chosen.makers:
            raise AdaICLError(f"Say who made the labels in '{column.name}'.")


def review_choices() -> ReviewChoices:
    """Unlike a flag, no field can name a file."""
    form = request.form

    def lines(name: str) -> list[str]:
        return distinct(form.get(name, "").splitlines())

    return ReviewChoices(
        criteria=lines("criteria"),
        reasons=lines("reasons"),
        keywords=listed(form.get("keywords", "")),
        exclude_keywords=listed(form.get("exclude_keywords", "")),
        known=[(one,) for one in lines("known")],
        held_back=[(one,) for one in lines("held_back")],
        screeners=2 if "two" in form else None,
        blind="blind" in form or None,
        takes_decisions="decisions" in form if "has_decisions" in form else None,
    )
