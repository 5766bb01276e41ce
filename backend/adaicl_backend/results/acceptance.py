"""Say in words which suggestions the audits let through, or what it would take."""

from adaicl_core.review.advice import lowest_rate, weak_classes
from adaicl_core.review.results import Results
from adaicl_core.review.words import counted, exact_percent


def acceptance_note(results: Results, tasks: int | None = None) -> str:
    """`tasks` is the exact number accepted. Without it, the pool's stands for the project's."""
    if not (rule := results.accepted):
        return ""
    audits, rate = counted(results.audited, "audit"), exact_percent(rule.max_error)
    if rule.least_confidence is None:
        start = f"No suggestion can be accepted yet at an error of {rate}, from {audits}."
        takes = "More audits alone would not do."
        if rule.more_audits:
            takes = f"It would take about {counted(rule.more_audits, 'more audit')}."
        return f"{start} {takes} {lowest_rate(results.acceptable)}".strip()
    about, tasks = ("About ", rule.tasks) if tasks is None else ("", tasks)
    count = f"{about}{counted(tasks, 'suggestion')} {'is' if tasks == 1 else 'are'}"
    weak = weak_classes(results.per_class)
    return (
        f"{count} accepted. At 95% confidence, from {audits}, at most "
        f"{rate} of them are wrong. {weak}"
    ).strip()
