"""Turn a labeling config into tasks for the core, or refuse it and say what to change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from adaicl_backend import limits
from adaicl_backend.labeling.captions import captions
from adaicl_backend.labeling.conditions import conditions_of
from adaicl_backend.labeling.controls import CONTROLS, Control
from adaicl_backend.labeling.fields import OBJECTS, VARIABLE, WORDED, TextField, visible_text
from adaicl_backend.labeling.form import Form, Labeling
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError, check_limit, parse_tags
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.tasks import Wording
from adaicl_core.tasks.choice import Choice
from adaicl_core.template import TemplateError

_BY_KIND = {name.lower(): control for name, control in CONTROLS.items()}
_SCOPE = f"AdaICL needs one of {', '.join(CONTROLS)}, over Text, HyperText, Paragraphs or Table"
_NOT_TEXT = {"image", "audio", "audioplus", "video", "timeseries", "pdf", "repeater"}


@dataclass(frozen=True)
class Guidance:
    """What a project says beside its config."""

    control: str = ""  # the one that drives the queue
    leave_alone: tuple[str, ...] = ()
    instructions: str = ""  # HTML
    descriptions: tuple[tuple[str, str], ...] = ()
    template: str = ""  # for the driving control
    metric: Aim = DEFAULT_AIM  # for controls that choose among classes
    renamed: tuple[tuple[str, str], ...] = ()  # old names in annotations, with today's
    find: str = ""  # a label of the driving control


_UNGUIDED = Guidance()


@lru_cache(maxsize=64)  # Label Studio sends the config before every task
def parse_config(config: str, guidance: Guidance = _UNGUIDED) -> Form:
    tags = parse_tags(config)
    for tag in tags:
        _refuse_unreadable(tag)
    shown = [tag for tag in tags if tag.kind in OBJECTS | WORDED and VARIABLE.search(tag.value)]
    if not any(tag.kind in OBJECTS for tag in shown):
        raise UnsupportedConfigError(f"{_SCOPE}. Add a Text tag with a value such as $text")
    every = [tag for tag in tags if tag.get("toName") and tag.kind != "filter"]
    if not every:
        raise UnsupportedConfigError(f"{_SCOPE}. Add one under Labeling Interface")
    _check_counts(shown, every)

    field_names, questions = captions(tags, shown, every)
    instructions, names = visible_text(guidance.instructions), [tag.get("name") for tag in every]
    labelings, reasons, named = {}, {}, dict(zip(names, every, strict=True))
    for name, tag in zip(names, every, strict=True):
        try:
            control, conditions = _control(tag, shown), conditions_of(tag, named)
        except UnsupportedConfigError as error:
            reasons[name] = str(error)
        else:
            wording = Wording(field_names, questions[tag], instructions)
            task = control.task(wording, dict(guidance.descriptions))
            task = replace(task, aim=guidance.metric) if isinstance(task, Choice) else task
            others = frozenset(names)
            labelings[name] = Labeling(task, control, conditions, others, guidance.renamed)
    shape = tuple(labeling.control for labeling in labelings.values())
    _check_names(guidance, names, shape)
    _check_renamed(guidance, tags, names)
    for name in guidance.leave_alone:
        labelings.pop(name, None)
        reasons[name] = f"The control '{name}' is named in leave_alone"

    driver = _driver(labelings, reasons, guidance.control)
    if guidance.find:
        labelings[driver].class_number(guidance.find)
    marked = {control.to_name for control in shape if control.kind == "labels"}
    return Form(
        tuple(TextField.from_tag(tag, is_marked=tag.get("name") in marked) for tag in shown),
        (_with_template(labelings.pop(driver), guidance.template), *labelings.values()),
        tuple(reasons.values()),
        shape,
        config,
    )


def _refuse_unreadable(tag: Tag) -> None:
    holds_data = tag.get("name") and not tag.get("toName") and VARIABLE.search(tag.get("value"))
    if tag.kind in _NOT_TEXT or (holds_data and tag.kind not in OBJECTS | WORDED):
        problem = f"is not supported: {_SCOPE}. Remove it"
    elif tag.get("valueType").lower() == "url":
        problem = "loads its text from a URL. Import the text itself and remove valueType"
    elif tag.get("encoding").lower().startswith("base64"):
        problem = "holds base64. Import the plain text and remove encoding"
    else:
        return
    raise UnsupportedConfigError(f"The {tag} {problem}")


def _check_counts(shown: Sequence[Tag], controls: Sequence[Tag]) -> None:
    variables = sum(len(VARIABLE.findall(tag.value)) for tag in shown)
    check_limit("The labeling config's number of fields", variables, limits.FIELDS)
    check_limit("The labeling config's number of controls", len(controls), limits.CONTROLS)
    for tag in controls:
        labels = sum(inner.kind in ("choice", "label") for inner in tag.within())
        check_limit(f"The number of labels in the {tag}", labels, limits.LABELS)


def _control(tag: Tag, shown: Sequence[Tag]) -> Control:
    partial = next(filter(tag.is_on, ("perRegion", "perItem")), None)
    if tag.kind not in _BY_KIND:
        problem = f"is not supported: {_SCOPE}"
    elif tag.kind in ("choices", "taxonomy", "labels") and (tag.get("value") or tag.get("apiUrl")):
        source = "value" if tag.get("value") else "apiUrl"
        problem = f"has per-task choices. Remove its {source} and list fixed Choice tags"
    elif partial:
        problem = f"does not label the whole task. Remove {partial}"
    else:
        return _BY_KIND[tag.kind].from_tag(tag, shown)
    raise UnsupportedConfigError(f"The {tag} {problem}")


def _check_names(guidance: Guidance, names: list[str], controls: Sequence[Control]) -> None:
    for name in filter(None, (guidance.control, *guidance.leave_alone)):
        if name not in names:
            listed = ", ".join(f"'{own}'" for own in names)
            raise UnsupportedConfigError(f"There is no control '{name}'. The config has {listed}")
    labels = {name for control in controls for name in control.label_names}
    for name, _ in guidance.descriptions:
        if name not in labels:
            raise UnsupportedConfigError(f"The descriptions name '{name}', which is not a choice")


def _check_renamed(guidance: Guidance, tags: Sequence[Tag], controls: list[str]) -> None:
    labels = dict.fromkeys(tag.value for tag in tags if tag.kind in ("choice", "label"))
    for _, name in guidance.renamed:
        if name not in labels and name not in controls:
            known = ", ".join(labels)
            raise UnsupportedConfigError(f"There is no label '{name}'. The labels are: {known}")


def _driver(labelings: dict[str, Labeling], reasons: dict[str, str], named: str) -> str:
    """Unless one is named: the first that is always shown, and a TextArea only if need be."""
    if named in reasons or not labelings:
        raise UnsupportedConfigError(reasons.get(named) or next(iter(reasons.values())))
    ranks = {
        name: (bool(one.conditions), one.task.is_generative) for name, one in labelings.items()
    }
    return named or min(ranks, key=ranks.__getitem__)


def _with_template(labeling: Labeling, template: str) -> Labeling:
    if not template:
        return labeling
    if not labeling.task.takes_prompts:
        raise UnsupportedConfigError("Spans are not prompted for. Remove the template")
    wording = replace(labeling.task.wording, template=template)
    try:
        wording.check_template(labeling.task.options)
    except TemplateError as error:
        raise UnsupportedConfigError(f"Correct the prompt: {error}") from None
    return replace(labeling, task=replace(labeling.task, wording=wording))
