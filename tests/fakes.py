"""Stand-in models for unit tests. A text is about the topics whose names it holds."""

import zlib

import numpy as np

from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.tasks import Label, SingleChoice
from adaicl_core.types import Scores

TOPICS = ("sport", "money", "food")
TASK = SingleChoice(tuple(map(Label, TOPICS)), question="What is it about?")


def texts(count):
    return [f"{TOPICS[number % 3]} note {number}" for number in range(count)]


def topic_of(text):
    return next(index for index, topic in enumerate(TOPICS) if topic in text)


def vector(text, salt):
    noise = np.random.default_rng(zlib.crc32((salt + text).encode())).normal(size=16) * 0.15
    noise[:3] += [topic in text for topic in TOPICS]
    return (noise / np.linalg.norm(noise)).astype(np.float32)


class FakeEmbedder:
    name = identity = "fake-embedder"

    def __init__(self):
        self.seen = []

    def load(self):
        pass

    def embed(self, texts):
        self.seen += texts
        return np.stack([vector(text, "embedding") for text in texts])


class FakeModel:
    name = identity = "fake-model"
    budget = 200

    def __init__(self):
        self.seen = []

    def load(self):
        pass

    def length(self, prompt):
        return len(prompt.split())

    def score(self, prompts, answers):
        checkpoint()
        if any("poison" in prompt for prompt in prompts):
            raise ValueError("cannot tokenize")
        self.seen += prompts
        queries = [prompt.rpartition("\n\n")[2].partition("\n")[0] for prompt in prompts]
        states = [vector(query, "hidden") for query in queries]
        return [Scores(3 * state[: len(answers)] - 4, state) for state in states]
