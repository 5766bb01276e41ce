"""One case of each kind of task, for the contract tests: its control, and a text's answer."""

from collections.abc import Callable
from typing import NamedTuple

from adaicl_backend.labeling import parse_config
from adaicl_core.types import Span
from tests.fakes import TOPICS, topic_of


class Kind(NamedTuple):
    control: str
    truth: Callable  # it differs from what the stand-in models say unprompted

    @property
    def config(self):
        return f'<View><Text name="text" value="$text"/>{self.control}</View>'

    def data(self, text):
        return task_data(self.config, text)

    def item(self, text):
        return parse_config(self.config).read_item(self.data(text))[0]


def task_data(config, text):
    """The text, and what else the config shows: a second text, or a list with one on each topic."""
    data, topic = {"text": text}, next((at for at, one in enumerate(TOPICS) if one in str(text)), 0)
    if "$other" in config:
        data["other"] = text and f"{TOPICS[(topic + 1) % 3]} reply to {text.split()[-1]}"
    if "$list" in config:
        notes = [
            f"{TOPICS[(topic + at) % 3]} option {word}"
            for word in text.split()[-1:]
            for at in range(3)
        ]
        data["list"] = [{"id": one, "value": one, "body": one} for one in notes]
    return data


def tag(kind, inner="", attributes=""):
    return f'<{kind} name="answer" toName="text" {attributes}>{inner}</{kind}>'


def options(names, kind="Choice"):
    return "".join(f'<{kind} value="{name}"/>' for name in names)


def shifted(text):
    return (topic_of(text) + 1) % 3


def several(text):
    return [(), (0, 2), (1,)][topic_of(text)]


def first_word(text):
    return (Span(0, text.index(" "), topic_of(text) - 1),) if topic_of(text) else ()


def places(text, *topics):
    """Those of the topics in the task's list."""
    return tuple((topic - topic_of(text)) % 3 for topic in topics)


FEW, MANY = options(TOPICS), options(f"code {number}" for number in range(500))
TREE = f'<Choice value="news">{FEW}</Choice><Choice value="talk">{FEW}</Choice>'
KINDS = {
    "single": Kind(tag("Choices", FEW), shifted),
    "multiple": Kind(tag("Choices", FEW, 'choice="multiple"'), several),
    "500 classes": Kind(tag("Choices", MANY), lambda text: 200 * topic_of(text)),
    "500 classes, multiple": Kind(tag("Choices", MANY, 'choice="multiple"'), several),
    "taxonomy": Kind(tag("Taxonomy", TREE), lambda text: (5 + shifted(text),)),
    "rating": Kind(tag("Rating"), lambda text: 2.0 * shifted(text) + 1),
    "open number": Kind(tag("Number"), lambda text: 1000.5 * shifted(text)),
    "text": Kind(tag("TextArea"), lambda text: f"about {TOPICS[shifted(text)]}"),
    "spans": Kind(tag("Labels", options("ab", "Label")), first_word),
    "pair": Kind(
        '<Text name="other" value="$other"/><Pairwise name="answer" toName="text,other"/>',
        lambda text: int(topic_of(text) < 2),
    ),
    "ranking": Kind(
        '<List name="list" value="$list"/><Ranker name="answer" toName="list"/>',
        lambda text: (places(text, 2, 1, 0),),
    ),
    "own choices": Kind(tag("Choices", "", 'value="$list"'), lambda text: places(text, 2)),
}
