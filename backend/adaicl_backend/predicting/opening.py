"""Open the folder that `predict` is given."""

from pathlib import Path

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.row_labeller import Options, RowLabeller
from adaicl_backend.predicting.saved_labeller import SavedLabeller
from adaicl_backend.predicting.small_labeller import SmallLabeller
from adaicl_backend.predicting.tuned_labeller import TunedLabeller
from adaicl_backend.settings import Settings
from adaicl_core import saved
from adaicl_core.finetune import TuningError, manifest
from adaicl_core.saved.small import SMALL_FILE


def open_labeller(folder: Path, settings: Settings, options: Options) -> RowLabeller:
    if (folder / saved.FILE).is_file():
        return SavedLabeller(folder, settings, options)
    if (folder / SMALL_FILE).is_file():
        return SmallLabeller(folder, options)
    try:
        tuned = manifest.TunedManifest.of(folder)
    except TuningError as error:
        raise AdaICLError(f"{error}.") from None
    if tuned:
        return TunedLabeller(folder, tuned, options)
    if folder.suffix.lower() == ".zip":
        raise AdaICLError(f"Unpack {folder} first, and name the folder that it holds.")
    raise AdaICLError(
        f"{folder} has no {saved.FILE} and no {manifest.FILE}. Name a folder that adaicl save or "
        "adaicl tune wrote."
    )


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())
