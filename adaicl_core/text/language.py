"""Tell English from other languages."""

import threading

# "zxx" is no language, such as code or numbers. Tweets are often taken for Nigerian Pidgin.
_AS_ENGLISH = ("en", "zxx", "pcm")
_LEAST_LEAD = 5  # in log-probability; three words of German have it, and jargon seldom does
_loading = threading.Lock()


def is_foreign(text: str) -> bool:
    """Whether it is clearly in another language than English."""
    import py3langid

    with _loading:  # the first call takes half a second
        scores = dict(py3langid.rank(text))
    return bool(max(scores.values()) - max(map(scores.__getitem__, _AS_ENGLISH)) > _LEAST_LEAD)
