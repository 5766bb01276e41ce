"""Do at the start what would otherwise delay the first project's first queue by a second."""

import numpy as np

from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.settings import Settings
from adaicl_core.selection.neighbours import nearest


def warm_up(settings: Settings) -> None:
    for_texts(settings, [("This loads the table of languages, if it is needed.",)])
    nearest(np.ones((1, 1), dtype=np.float32), 1)  # imports faiss
