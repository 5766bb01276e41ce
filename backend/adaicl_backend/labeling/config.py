"""Turn a labeling config into tasks for the core, or refuse it and say what to change."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from adaicl_backend import limits
from adaicl_backend.labeling.captions import captions
from adaicl_backend.labeling.conditions import conditions_of
from adaicl_backend.labeling.controls import CONTROLS, Control
from adaicl_backend.labeling.controls.listed import OwnChoicesControl
from adaicl_backend.labeling.fields import OBJECTS, VARIABLE, WORDED, TextField
from adaicl_backend.labeling.form import Form, Labeling
from adaicl_backend.labeling.guidance import Guidance
from adaicl_backend.labeling.html_text import visible_text
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError, check_limit, parse_tags
from adaicl_core.questions import Ranking, Remark, Spans, Wording
from adaicl_core.questions.choice import Choice
from adaicl_core.text.template import TemplateError

_BY_KIND = {name.lower(): control for name, control in CONTROLS.items()}
_SCOPE = f"AdaICL needs text, and one of these tags: {', '.join(CONTROLS)}"
_NOT_TEXT = {"image", "audio", "audioplus", "video", "timeseries", "pdf", "repeater"}
_CHOOSING = ("choices", "taxonomy")
_RELATIONS = "Relations between spans are not suggested. Those that annotators draw are kept"
_UNGUIDED = Guidance()
UNREAD, INSTRUCTIONS = "adaicl-unread", "adaicl-instructions"  # as a View's className


@lru_cache(maxsize=64)  # Label Studio sends the config before every task
def parse_config(config: str, guidance: Guidance = _UNGUIDED) -> Form:
    tags, fixed_instructions = _for_models(parse_tags(config))
    shown, every = _fields_and_controls(tags)
    field_names, questions = captions(tags, shown, every)
    listing = [tag for tag in every if _has_own_choices(tag)]
    shown, field_names = shown + listing, field_names + ("Options",) * len(listing)
    named = {tag.get("name"): tag for tag in every}
    guidance = guidance.for_controls(named)

    usable, reasons = {}, {}
    for name, tag in named.items():
        try:
            usable[name] = _control(tag, shown), conditions_of(tag, named)
        except UnsupportedConfigError as error:
            reasons[name] = str(error)
    shape = tuple(control for control, _ in usable.values())
    labels = dict.fromkeys(name for control in shape for name in control.label_names)
    instructions = "\n".join(
        filter(None, [*fixed_instructions, visible_text(guidance.instructions)])
    )
    described = guidance.described(labels)
    labelings = {}
    for name, (control, conditions) in usable.items():
        task = control.question(
            Wording(field_names, questions[named[name]], instructions), described
        )
        task = replace(task, aim=guidance.metric) if isinstance(task, Choice) else task
        deciding = [named[one.control] for one in conditions if one.control in named]
        renamed = guidance.renames_to([*_labels_in([named[name], *deciding]), *named])
        labelings[name] = Labeling(task, control, conditions, frozenset(named), renamed)
    marking = (one for one in labelings.values() if isinstance(one.question, Spans | Ranking))
    marked = {one.control.to_name for one in marking}
    for name in guidance.leave_alone:
        labelings.pop(name, None)
        reasons[name] = f"The control '{name}' is named in leave_alone"

    driver = labelings.pop(_driver(labelings, reasons, guidance.control))
    if guidance.find and not driver.class_names:
        driver.class_number(guidance.find)  # refuses, and says why
    unknown = guidance.unknown_names(
        dict.fromkeys([*_labels_in(every), *named]), labels, driver.class_names
    )
    driver = replace(driver, unknown_names=tuple(unknown))
    for name, one in labelings.items():
        if one.question.is_generative and not (
            named[name].is_on("required") or name in guidance.write
        ):
            labelings[name] = replace(one, question=Remark(wording=one.question.wording))
            reasons[name] = (
                f"The {named[name]} is optional, so it stays empty. To have it written, add the "
                f'extra param "write": ["{name}"]'
            )
    relations = [_RELATIONS] * any(tag.kind == "relations" for tag in tags)
    return Form(
        tuple(TextField.from_tag(tag, is_marked=tag.get("name") in marked) for tag in shown),
        (_with_template(driver, guidance.template), *labelings.values()),
        (*reasons.values(), *relations),
        shape,
        config,
    )


def _for_models(tags: Sequence[Tag]) -> tuple[list[Tag], list[str]]:
    """The tags that make the tasks for the models, and the texts that are their instructions."""
    read = [tag for tag in tags if not tag.is_inside(UNREAD)]
    told = {tag: tag.value for tag in read if tag.kind in WORDED and tag.is_inside(INSTRUCTIONS)}
    return [tag for tag in read if tag not in told], list(told.values())


def _fields_and_controls(tags: Sequence[Tag]) -> tuple[list[Tag], list[Tag]]:
    for tag in tags:
        _refuse_unreadable(tag)
    shown = [tag for tag in tags if tag.kind in OBJECTS | WORDED and VARIABLE.search(tag.value)]
    if not any(tag.kind in OBJECTS for tag in shown):
        raise UnsupportedConfigError(f"{_SCOPE}. Add a Text tag with a value such as $text")
    controls = [t for t in tags if t.kind in _BY_KIND or (t.get("toName") and t.kind != "filter")]
    if not controls:
        raise UnsupportedConfigError(f"{_SCOPE}. Add one under Labeling Interface")
    variables = sum(len(VARIABLE.findall(tag.value)) for tag in shown)
    check_limit("The labeling config's number of fields", variables, limits.FIELDS)
    check_limit("The labeling config's number of controls", len(controls), limits.CONTROLS)
    for tag in controls:
        check_limit(f"The number of labels in the {tag}", len(_labels_in([tag])), limits.LABELS)
    return shown, controls


def _labels_in(controls: Sequence[Tag]) -> list[str]:
    return [
        one.value for tag in controls for one in tag.within() if one.kind in ("choice", "label")
    ]


def _refuse_unreadable(tag: Tag) -> None:
    is_object = tag.get("name") and not tag.get("toName") and tag.kind not in _BY_KIND
    holds_data = is_object and VARIABLE.search(tag.get("value"))
    if tag.kind in _NOT_TEXT or (holds_data and tag.kind not in OBJECTS | WORDED):
        problem = "is not supported: AdaICL reads Text, HyperText, Paragraphs, Table and List tags"
    elif tag.get("valueType").lower() == "url":
        problem = "loads its text from a URL. Import the text itself and remove valueType"
    elif tag.get("encoding").lower().startswith("base64"):
        problem = "holds base64. Import the plain text and remove encoding"
    else:
        return
    raise UnsupportedConfigError(f"The {tag} {problem}")


def _has_own_choices(tag: Tag) -> bool:
    return tag.kind in _CHOOSING and bool(VARIABLE.search(tag.get("value"))) and not _problem(tag)


def _control(tag: Tag, shown: Sequence[Tag]) -> Control:
    if problem := _problem(tag):
        raise UnsupportedConfigError(f"The {tag} {problem}")
    return (OwnChoicesControl if tag in shown else _BY_KIND[tag.kind]).from_tag(tag, shown)


def _problem(tag: Tag) -> str | None:
    if tag.kind not in _BY_KIND:
        return f"is not supported: {_SCOPE}"
    if not tag.get("toName"):
        return "is not tied to a text. Name one in toName"
    if tag.get("apiUrl"):
        return (
            "fetches its choices from a URL. Remove apiUrl, and list them or put them in the data"
        )
    if tag.kind.endswith("labels") and tag.get("value"):
        return "has labels that differ from task to task. Remove its value and list Label tags"
    if tag.is_on("labeling"):
        return "marks spans. Remove labeling, or use a Labels tag"
    if partial := next(filter(tag.is_on, ("perRegion", "perItem")), None):
        return f"does not label the whole task. Remove {partial}"
    return None


def _driver(labelings: dict[str, Labeling], reasons: dict[str, str], chosen: str) -> str:
    """Unless one is chosen: the first that is always shown, and a TextArea only if need be."""
    if chosen in reasons or not labelings:
        raise UnsupportedConfigError(reasons.get(chosen) or next(iter(reasons.values())))

    def rank(name: str) -> tuple[bool, bool]:
        return bool(labelings[name].conditions), labelings[name].question.is_generative

    return chosen or min(labelings, key=rank)


def _with_template(labeling: Labeling, template: str) -> Labeling:
    if not template:
        return labeling
    if not labeling.question.takes_prompts:
        name = labeling.control.name
        raise UnsupportedConfigError(f"The control '{name}' takes no template. Remove it")
    wording = replace(labeling.question.wording, template=template)
    try:
        wording.check_template(labeling.question.options)
    except TemplateError as error:
        raise UnsupportedConfigError(f"Correct the prompt: {error}") from None
    return replace(labeling, question=replace(labeling.question, wording=wording))
