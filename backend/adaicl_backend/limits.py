"""The stated limits on input. Each is well above what users bring."""

from adaicl_backend.errors import AdaICLError

REQUEST_BYTES = 32 * 2**20
TASKS_A_REQUEST = 50_000
EXTRA_PARAMS = 1_000_000  # characters
CONFIG_CHARACTERS = 2_000_000
CONFIG_TAGS, CONFIG_DEPTH = 20_000, 50
FIELDS = CONTROLS = 100
LABELS = 5000  # of one control
CLASS_NAME, DESCRIPTION = 200, 2000  # characters, as typed on the codebook page
FILE_BYTES = 1_000_000_000  # of a file that is held in memory whole
ROW_CHARACTERS = 50_000_000
UPLOAD_BYTES = 30 * 10**6  # the rest of a request is for the form around the file
START_ROWS, SAMPLE_ROWS = 50_000, 10_000  # of a file with more rows, `start` takes a sample
LABELLED_BESIDE_SAMPLE = 2000
FORMULA_CHARACTERS, TERMS = 1000, 100
LOGISTIC_WORK = 4 * 10**9  # combinations of the columns' values, times the cube of the terms


def check(what: str, found: int, most: int, kind: type[AdaICLError] = AdaICLError) -> None:
    if found > most:
        raise kind(f"{what} is past the limit of {most:,}")
