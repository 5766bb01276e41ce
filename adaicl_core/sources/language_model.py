"""The language model as a source: its opinion, its states, and the answer that it writes."""

from collections.abc import Callable, Sequence
from itertools import islice

from adaicl_core.models import Role
from adaicl_core.sources.prompter import Prompter
from adaicl_core.sources.source import Source
from adaicl_core.types import Arrays, Item, Output, Scores, Use, code_points

SCORES = Output("language model", "scores", Use.OPINION)
STATE = Output("language model", "state", Use.VIEW)  # at the answer
ENCODED = Output("language model", "encoded", Use.VIEW)  # the mean of its encoder's states
WRITTEN = Output("language model", "written", Use.TEXT)


class LanguageModelSource(Source):
    """Asks the question with no examples."""

    name, role = SCORES.source, Role.LANGUAGE_MODEL
    outputs: tuple[Output, ...] = SCORES, STATE, ENCODED, WRITTEN

    def __init__(self, prompter: Prompter) -> None:
        self._prompter, self._question, self.model = prompter, prompter.question, prompter.model

    @property
    def identity(self) -> str:
        return f"zero-shot|{self._prompter.identity}"

    def read(self, inputs: Sequence[Item]) -> list[Arrays]:
        return self.prepare(inputs)()

    def prepare(self, inputs: Sequence[Item]) -> Callable[[], list[Arrays]]:
        question, prompts = self._question, self._prompter.first_prompts(inputs)

        def ask() -> list[Arrays]:
            every = [prompt for own in prompts for prompt in own]
            found = iter(question.ask(self._prompter.model, every))
            return [arrays_of(question.combined([*islice(found, len(own))])) for own in prompts]

        return ask

    def inputs(self, item: Item) -> list[Item]:
        return [self._question.read_as(item)]

    def combine(self, item: Item, found: Sequence[Arrays]) -> Arrays:
        """A pair in the other order has the opposite opinion and views."""
        if self._question.read_as(item) == item:
            return found[0]
        return {name: one[::-1] if name == SCORES else -one for name, one in found[0].items()}


def arrays_of(scores: Scores) -> Arrays:
    arrays = {SCORES: scores.log_probs, STATE: scores.hidden, ENCODED: scores.encoded}
    return arrays | {WRITTEN: code_points(scores.text)} if scores.text else arrays
