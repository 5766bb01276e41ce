"""What a release offered, and what it stored, holds in every later one. See `record.py`."""

import json
from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/stored.json"))


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))
