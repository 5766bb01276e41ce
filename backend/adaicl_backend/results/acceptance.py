"""Say in words which suggestions the audits let through, or what it would take."""

from adaicl_backend.project.quality.estimate import Figures
from adaicl_core.review.advice import weak_classes


def acceptance_note(figures: Figures, tasks: int | None = None) -> str:
    """`tasks` is the exact number accepted. Without it, the pool's stands for the project's."""
    if not (rule := figures.acceptance):
        return ""
    audits, rate = len(figures.review.audits), f"{100 * rule.max_error:g}%"
    if rule.least_confidence is None:
        start = (
            f"No suggestion can be accepted yet at an error of {rate}, from {audits:,} audit(s)."
        )
        if rule.more_audits:
            return f"{start} It would take about {rule.more_audits:,} more audits."
        return f"{start} More audits alone would not do: label more, or allow a higher error."
    count = f"About {rule.tasks:,}" if tasks is None else f"{tasks:,}"
    classes = figures.review.per_class
    weak = weak_classes(classes, figures.snapshot.labeling.class_names) if classes else ""
    return (
        f"{count} suggestions are accepted. At 95% confidence, from {audits:,} audits, at most "
        f"{rate} of them are wrong. {weak}"
    ).strip()
