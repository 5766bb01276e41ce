"""Stand-in models for unit tests. A text is about the topics whose names it holds."""

import re
import zlib

import numpy as np

from adaicl_core.models import Embedder, LanguageModel
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.models.model_set import ModelSet
from adaicl_core.questions import Label, SingleChoice, Wording
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.embedder import EMBEDDING
from adaicl_core.sources.language_model import arrays_of
from adaicl_core.sources.reader import Reader
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.types import Reading, Scores

TOPICS = ("sport", "money", "food")
TASK = SingleChoice(tuple(map(Label, TOPICS)), wording=Wording(question="What is it about?"))


def texts(count):
    return [f"{TOPICS[number % 3]} note {number}" for number in range(count)]


def topic_of(text):
    return next(index for index, topic in enumerate(TOPICS) if topic in text)


def vector(text, salt):
    noise = np.random.default_rng(zlib.crc32((salt + text).encode())).normal(size=16) * 0.15
    noise[:3] += [topic in text for topic in TOPICS]
    return (noise / np.linalg.norm(noise)).astype(np.float32)


class Fake:
    """It knows no script but ASCII."""

    def __init__(self):
        self.seen = []

    def load(self):
        pass

    def garbled_share(self, text):
        return float(not text.isascii())


class FakeEmbedder(Fake, Embedder):
    name = identity = "fake-embedder"

    def embed(self, texts):
        self.seen += texts
        return np.stack([vector(text, "embedding") for text in texts])


class FakeModel(Fake, LanguageModel):
    name = identity = "fake-model"
    budget = writing_budget = 200
    can_write = True

    def length(self, prompt):
        return len(prompt.split())

    def as_given(self, prompt, answers):
        return prompt

    def score(self, prompts, answers):
        states = [(vector(one, "hidden"), vector(one, "encoded")) for one in self._queries(prompts)]
        return [
            Scores(3 * np.resize(hidden, len(answers)) - 4, hidden, encoded=encoded)
            for hidden, encoded in states
        ]

    def write(self, prompts):
        """The nearest example's answer, or else the first word."""
        self._queries(prompts)
        written = [(re.findall("\nA: (.*)", p) or p.split()[:1])[-1] for p in prompts]
        pairs = zip(prompts, written, strict=True)
        return [Scores(-abs(vector(prompt, "sure")[-1:]), text=text) for prompt, text in pairs]

    def _queries(self, prompts):
        checkpoint()
        if any("poison" in prompt for prompt in prompts):
            raise UnreadableTextError("cannot tokenize")
        self.seen += prompts
        return [p.rpartition("\n\n")[2].partition("\n")[0].removeprefix("Q: ") for p in prompts]


class FakeEncoder(Fake):
    name = identity = "fake-encoder"

    def encode(self, texts, words):
        self.seen += texts
        return [
            np.array([vector(text[start:end], "word") for start, end in own]).reshape(-1, 16)
            for text, own in zip(texts, words, strict=True)
        ]


def reader_of(question=TASK, embedder=None, model=None, cache=None, encoder=None):
    models = ModelSet(embedder or FakeEmbedder(), model or FakeModel(), encoder or FakeEncoder())
    return Reader(question, models, MemoryCache() if cache is None else cache)


def reading_of(embedding, scores=None, item=()):
    arrays = {EMBEDDING: embedding, **(arrays_of(scores) if scores else {})}
    given = {output: array for output, array in arrays.items() if array.size}
    return Reading(item, given, frozenset(output.source for output in arrays))
