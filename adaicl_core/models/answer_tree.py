"""Work out which tokens must be scored to tell a set of answers apart."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

Tokens: TypeAlias = tuple[int, ...]


def telling_prefixes(answers: Sequence[Tokens]) -> list[Tokens]:
    """Cut each answer after the first token that tells it from all the others."""
    sharing = Counter(tokens[:end] for tokens in answers for end in range(1, len(tokens) + 1))

    def cut(tokens: Tokens) -> Tokens:
        prefixes = (tokens[:end] for end in range(1, len(tokens)))
        return next((prefix for prefix in prefixes if sharing[prefix] == 1), tokens)

    return [cut(tokens) for tokens in answers]


def shared_stems(prefixes: Sequence[Tokens]) -> list[Tokens]:
    """The fewest continuations of the prompt that pass every place where a token is scored."""
    stems = {prefix[:-1] for prefix in prefixes if len(prefix) > 1}
    inner = {stem[:end] for stem in stems for end in range(1, len(stem))}
    return sorted(stems - inner)
