"""The `adaicl` command. Each of its commands is the function `run` in a file of its own."""

import signal
import sys
from collections.abc import Collection
from importlib import import_module

import typer

from adaicl_backend.errors import AdaICLError

_COMMANDS = {
    "start": "Label a file: start Label Studio and the backend, and make the project.",
    "demo": "The same, on 300 shop messages.",
    "serve": "Run the backend, or answer HTTP requests with a saved labeller.",
    "connect": "Connect a project to the running backend, as Settings > Model does.",
    "disconnect": "Restore a project's settings and remove our connection, queue rows and "
    "suggestions.",
    "doctor": "Check the set-up, and name the fix for each failure.",
    "export": "Hand over every task's label. The backend need not be running.",
    "report": "Write one page with the figures, the codebook and the methods.",
    "analyse": "Regress a class on the tasks' columns, with intervals that allow for the model's "
    "errors.",
    "remove-blanks": "Delete the empty annotations that were made from our queue rows, and reopen "
    "their tasks.",
    "import": "Turn labels that people have already made into annotations.",
    "sample": "Draw a random part of a corpus that is too large for Label Studio.",
    "save": "Keep a project's labeller, for adaicl predict. The folder holds labelled texts.",
    "predict": "Label files of any size. If it is interrupted, the same command goes on from "
    "there.",
    "audit": "Measure a saved labeller on a new file: draw rows to label, and then score them.",
    "simulate": "Replay labelling on a labelled file, to see what each label would bring.",
    "tune": "Fine-tune a small model on a few labels (LM-BFF): measure it on a file, or keep it.",
}
_FILES = {"import": "import_labels", "remove-blanks": "remove_blanks"}  # the others go by name


def app_for(arguments: Collection[str]) -> typer.Typer:
    """Imports take seconds, so a command that the arguments do not name is only listed."""
    app = typer.Typer(
        help="AdaICL for Label Studio. Begin with `adaicl start FILE`. For a Label Studio that you "
        "run yourself, set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.",
        callback=_stop_gently,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name, summary in _COMMANDS.items():
        module = f"{__name__}.{_FILES.get(name, name)}"
        run = import_module(module).run if name in arguments else lambda: None
        app.command(name, help=summary)(run)
    return app


def _stop_gently() -> None:
    """Take SIGTERM as Ctrl-C, so that a command clears up and says where it stopped."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def main() -> None:
    try:
        app_for(sys.argv[1:])()
    except AdaICLError as error:
        sys.exit(f"Error: {error}")
