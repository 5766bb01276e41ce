"""Learning curves and reliability plots, from the simulator's reports."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adaicl_backend.cli.saving import saving_to
from adaicl_backend.json_type import Json
from adaicl_core.simulation.outcome import BINS

_MARKERS = "osD^v<>PX*h"  # so that lines differ without their colour


def plot_curves(reports: Sequence[Json], path: Path) -> None:
    scores = {reports[0].get("metric", "accuracy").capitalize(): ("mean", "std")}
    if reports[0].get("classes"):
        scores["Macro-F1"] = ("macro_f1", "macro_f1_std")
    figure = Figure(figsize=(2 + 4.5 * len(scores), 4.2), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(scores), squeeze=False)[0], scores, strict=True):
        axes.set(xlabel="Labels", ylabel=f"{name} (%), ± one standard deviation")
        _draw_curves(axes, reports, ("labels", *scores[name]))
    _save(figure, path)


def _draw_curves(axes: Axes, reports: Sequence[Json], keys: Sequence[str]) -> None:
    for report, marker in zip(reports, _MARKERS, strict=False):
        labels, mean, std = (np.array([one[key] for one in report["curve"]], float) for key in keys)
        (line,) = axes.plot(labels, mean, marker=marker, markersize=4, label=report["strategy"])
        axes.fill_between(labels, mean - std, mean + std, color=line.get_color(), alpha=0.12, lw=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()


def plot_reliability(reports: Sequence[Json], path: Path) -> None:
    """The paper's plot: accuracy against confidence, above where the suggestions lie."""
    figure = Figure(figsize=(3.6 * len(reports), 4.6), layout="constrained")
    grid = figure.subplots(2, len(reports), sharex=True, squeeze=False, height_ratios=[3, 1])
    for report, (above, below) in zip(reports, grid.T, strict=True):
        confidence, accuracy, share = (
            np.array([part[key] for part in report["reliability"]])
            for key in ("confidence", "accuracy", "share")
        )
        middles = (np.minimum(np.floor(confidence * BINS), BINS - 1) + 0.5) / BINS
        above.bar(middles, accuracy, width=0.95 / BINS, label="accuracy")
        above.plot([0, 1], [0, 1], "k--", linewidth=1, label="calibrated")
        above.plot(middles, confidence, "_", color="C1", ms=16, mew=2, label="mean confidence")
        title = f"{report['strategy']}\ncalibration error {report['calibration_error']:.3f}"
        above.set(title=title, ylabel="Share right", xlim=(0, 1), ylim=(0, 1.02))
        above.legend(loc="upper left", fontsize="small")
        below.bar(middles, share, width=0.95 / BINS, color="grey")
        below.set(xlabel="Confidence", ylabel="Share of rows", ylim=(0, 1))
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with saving_to(f"The plot {path}"):
        figure.savefig(path, dpi=130)
