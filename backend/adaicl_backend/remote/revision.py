"""Tell which model a server has behind a name, also while the server is away."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from adaicl_backend.json_type import Json

# vLLM names the weights in `root`, and llama-server describes them in `meta`.
_LISTED = ("root", "parent", "meta")


def lasting_facts(entry: Json) -> Json:
    """Of an entry in /v1/models. Ollama's `created` is the model's time, and others' is now."""
    names = (*_LISTED, "created") if entry.get("owned_by") == "library" else _LISTED
    facts = {name: entry.get(name) for name in names}
    if isinstance(meta := facts["meta"], dict):  # the rest changes with the server's version
        facts["meta"] = [meta.get(name) for name in ("n_params", "n_vocab", "size")]
    return facts


class ServedRevision:
    """Keeps what the server has told of its model in a small file in the data folder."""

    def __init__(self, data_dir: Path, url: str, name: str) -> None:
        self._path = data_dir.expanduser() / "model-servers" / f"{_digest([url, name])}.json"

    def given(self, told: Json) -> str:
        """The revision, which changes when `told` contradicts what was told before."""
        before: Json = {}
        with suppress(FileNotFoundError, ValueError):
            before = json.loads(self._path.read_bytes())
        is_same = before and all(before.get(name, fact) == fact for name, fact in told.items())
        now = (before if is_same else {"revision": _digest(told)}) | told
        if now != before:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = self._path.with_suffix(f".{os.getpid()}")
            unfinished.write_text(json.dumps(now))
            unfinished.replace(self._path)
        return str(now["revision"])


def _digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
