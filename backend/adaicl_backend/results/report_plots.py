"""The report's plots, each as an image that a page can hold in itself."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from adaicl_backend.storage.journal import Milestone
from adaicl_core.review.evidence import Share

_COLOUR = "#0072b2"
_MOST_BARS, _LONGEST_NAME = 30, 40


def shares(found: Mapping[str, Share]) -> str:
    shown = sorted(found.items(), key=lambda one: one[1].share)[-_MOST_BARS:]
    axes = _axes(height=1 + 0.3 * len(shown))
    for row, (_, one) in enumerate(shown):
        axes.plot([one.low, one.high], [row, row], color=_COLOUR)
        axes.plot(one.share, row, "o", color=_COLOUR)
    names = [name[:_LONGEST_NAME] for name, _ in shown]
    axes.set_yticks(range(len(shown)), names, parse_math=False)
    axes.set(xlabel="Share of the tasks", xlim=(0, None), ylim=(-0.6, len(shown) - 0.4))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _image(axes)


def search(curve: Sequence[int]) -> str:
    axes = _axes()
    axes.plot([0, *curve], color=_COLOUR)
    axes.set(xlabel="Tasks labelled", ylabel="Found")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return _image(axes)


def learning(history: Sequence[Milestone], changes: Sequence[int]) -> str | None:
    """`changes` are the numbers of labels at which the wording changed."""
    if len(points := [one for one in history if one.accuracy is not None]) < 2:
        return None
    axes, (labels, _, score, low, high) = _axes(), zip(*points, strict=True)
    axes.plot(labels, score, color=_COLOUR)
    axes.fill_between(labels, low, high, color=_COLOUR, alpha=0.2, linewidth=0)
    for change in changes:
        axes.axvline(change, color="grey", linestyle=":")
    axes.set(xlabel="Labels", ylabel="Estimate", ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _image(axes)


def _axes(height: float = 3) -> Axes:
    axes = Figure(figsize=(6.5, height), layout="constrained").subplots()
    axes.grid(alpha=0.3)
    return axes


def _image(axes: Axes) -> str:
    """The browser draws the letters, since it has fonts for every script."""
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        axes.figure.savefig(file := io.BytesIO(), format="svg")  # type: ignore[union-attr]
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
