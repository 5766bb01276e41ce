"""Turn a project's stored replies into sources, under today's classes."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from adaicl_backend.chat.reply import ChatReply, ReplyReader
from adaicl_backend.labeling import Labeling
from adaicl_backend.labeling.renames import followed
from adaicl_backend.storage.chat_log import LoggedRequest
from adaicl_core.questions import MultiChoice
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.types import Floats, Item


def source_name(model: str) -> str:
    return f"{model} (chat)"


class ChatAnswers:
    """Reads replies as one control does today. Each is read only once."""

    def __init__(self, labeling: Labeling) -> None:
        self._labeling, self._names = labeling, list(labeling.class_names)
        self._allows_several = isinstance(labeling.question, MultiChoice)
        self._reader = cache(lambda names: ReplyReader(names, self._allows_several))
        self._carrying, self.read = cache(self._table), cache(self._read)

    def fitting(self, logged: Iterable[LoggedRequest]) -> list[LoggedRequest]:
        """Less those about another question: of another control, or with no class of today's."""
        own = self._labeling.control.name
        in_use = {own, *self._labeling.other_controls}
        is_own = cache(lambda name: followed(name, self._labeling.renamed, in_use) == own)
        return [
            one
            for one in logged
            if is_own(one.request.control) and self._carrying(one.request.classes).any()
        ]

    def source(self, model: str, logged: dict[Item, LoggedRequest]) -> AnswerSource:
        read = {item: self.read(one.request.classes, one.reply) for item, one in logged.items()}
        said = {item: one for item, one in read.items() if one is not None}
        trial = frozenset(item for item, one in logged.items() if one.is_trial)
        return AnswerSource(source_name(model), said, frozenset(read.keys() - said.keys()), trial)

    def _read(self, classes: tuple[str, ...], reply: str | None) -> Floats | None:
        """None if there is no clear answer, or if it names only classes that are gone."""
        if not reply or (then := self._reader(classes)(ChatReply.from_json(reply))) is None:
            return None
        table = self._carrying(classes)
        if then.any() and not table[then == then.max()].any():
            return None
        now = then @ table
        return np.asarray(now.clip(max=1) if self._allows_several else now / now.sum())

    def _table(self, classes: tuple[str, ...]) -> Floats:
        """(then, now): 1 where a class has become one of today's, by a renaming or a merge."""
        todays = [self._labeling.class_name(name) for name in classes]
        return np.array([[one == name for name in self._names] for one in todays], np.float32)
