"""Name an item without giving its text away."""

import hashlib
import json

from adaicl_core.types import Item


def fingerprint(item: Item) -> str:
    return hashlib.sha256(json.dumps(item).encode()).hexdigest()[:16]
