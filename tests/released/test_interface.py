"""Today's code offers at least what each release did."""

import re

import pytest

from tests.released import RELEASES, interface, outputs, recorded


def assert_offers(release, part, today):
    missing = [
        f"{where}: {fact}"
        for where, facts in recorded(release, "interface")[part].items()
        for fact in facts
        if fact not in today.get(where, ())
    ]
    missing += recorded(release, "interface")[part].keys() - today.keys()
    assert not missing, f"Gone since {release.name}: " + "; ".join(missing)


def assert_demands_no_more(then, today):
    new = [
        f"{where}: {one}"
        for where in then
        for one in today.get(where, ())
        if one not in then[where]
    ]
    assert not new, "Newly required: " + "; ".join(new)


def parsed(parameters):
    """The names that go by place, those that go by name, the required ones, and the stars."""
    placed, named, required, stars = [], set(), set(), set()
    for word in filter(None, parameters.split(", ")):
        name = word.removesuffix("=")
        if word == "/":
            named.clear()
        elif word.startswith("*"):
            stars.add(re.sub(r"\w+", "args", word))
        else:
            named.add(name)
            placed += [] if stars else [name]
            required |= {name} if name == word else set()
    return placed, named, required, stars - {"*"}


def takes_every_call(then, today):
    if then is None or today is None:
        return then == today
    placed, named, required, stars = parsed(then)
    now_placed, now_named, now_required, now_stars = parsed(today)
    kept = now_placed[: len(placed)] == placed and named <= now_named and stars <= now_stars
    return kept and now_required <= required


def names_in(release):
    return [name for name in recorded(release, "interface")["python"] if re.search(r":\w+$", name)]


def test_there_is_a_record():
    assert RELEASES


@pytest.mark.parametrize(
    ("today", "holds"),
    [
        ("a, b=, *, c=", True),
        ("a=, b=, c=, d=, **more", True),
        ("a, d=, b=, *, c=", False),
        ("a, b, *, c=", False),
        ("a, *, b=, c=", False),
        ("a, /, b=, *, c=", False),
        ("a, b=, *, c=, d", False),
        ("a, b=", False),
        (None, False),
    ],
)
def test_which_changes_of_parameters_break_a_caller(today, holds):
    assert takes_every_call("a, b=, *, c=", today) == holds


def test_python_names_and_their_parameters(release):
    then, today = recorded(release, "interface")["python"], interface.python(names_in(release))
    broken = [f"{name} is gone" for name in then if name not in today] + [
        f"{name} took ({then[name]}) and takes ({today[name]})"
        for name in then
        if name in today and not takes_every_call(then[name], today[name])
    ]
    assert not broken, f"Since {release.name}: " + "; ".join(broken)
    assert_offers(release, "exported", interface.exported())


def test_a_subclass_needs_no_new_method(release):
    names = names_in(release)
    then = dict.fromkeys(names, ()) | recorded(release, "interface")["abstract"]
    assert_demands_no_more(then, interface.abstract(names))


def test_commands_and_flags(release):
    assert_offers(release, "commands", interface.commands())
    assert_demands_no_more(recorded(release, "interface")["required"], interface.required())


def test_variables_and_extra_params(release):
    assert_offers(release, "settings", interface.settings())


def test_routes_replies_metrics_and_export_columns(release, tmp_path):
    assert_offers(release, "server", outputs.server(tmp_path))


def test_the_simulators_json(release, tmp_path):
    assert_offers(release, "simulator", outputs.simulator(tmp_path))


def test_what_tune_and_predict_write(release, tmp_path):
    assert_offers(release, "tuner", outputs.tuner(tmp_path, release / "tuned" / "prompt"))
