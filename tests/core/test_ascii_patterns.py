"""ASCII texts take faster patterns, which must cut them as the general ones do."""

import random

from adaicl_core.text.near_copies import are_copies
from adaicl_core.text.words import folded_words

PIECES = [*map(chr, range(128)), "http://a.b/c", "-1.5", ":-)", "!=", "??", "word", "\r\n", " "]


def test_a_text_is_cut_alike_with_or_without_a_sign_that_is_not_ascii():
    rng = random.Random(0)
    for _ in range(3000):
        text = "a " + "".join(rng.choices(PIECES, k=12))
        assert [*folded_words(text), "§"] == folded_words(f"{text} §"), repr(text)
        assert are_copies((text,), (f"{text} §",)), repr(text)
