"""Describe what a program can name: Python's names, commands, flags and settings."""

import inspect
import io
import pkgutil
import re
import runpy
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import get_type_hints
from unittest.mock import patch

from tests.released import internals

WSGI = str(Path(__file__).parents[2] / "backend" / "_wsgi.py")
IN_THE_DOCS = {
    "adaicl_backend.runtime.models": ["configured"],
    "adaicl_backend.web.official": ["AdaICLModel", "with_our_routes"],
    "adaicl_core.models.checkpoints": ["checkpoint"],
    "adaicl_core.models.protocols": ["Embedder", "LanguageModel"],
    "adaicl_core.selection": ["_RULES", "in_rounds"],
    "adaicl_core.types": ["Guess", "Reading", "Scores"],  # a user's model or fit handles these
}


def exported():
    found = {}
    for root in map(import_module, ("adaicl_core", "adaicl_backend")):
        inner = pkgutil.walk_packages(root.__path__, f"{root.__name__}.")
        for package in (root, *(import_module(one.name) for one in inner if one.ispkg)):
            if hasattr(package, "__all__"):
                found[package.__name__] = list(package.__all__)
    return found


def public_names():
    listed = (*exported().items(), *IN_THE_DOCS.items())
    return sorted(f"{module}:{name}" for module, names in listed for name in names)


def python(names):
    """Each of `names` that exists, and its members: the parameters, or None if it takes none."""
    found = {}
    with internals.no_backend_starts():
        for name in names:
            try:
                value = pkgutil.resolve_name(name)
            except (AttributeError, ImportError):
                continue
            found[name] = parameters(value)
            if isinstance(value, type):
                for member in _members(value):
                    found[f"{name}.{member}"] = parameters(getattr(value, member, None))
            elif isinstance(value, dict | tuple):
                found |= {f"{name}[{key}]": None for key in value}
    return found


def abstract(names):
    """What a user's subclass has to define."""
    with internals.no_backend_starts():
        found = {}
        for name in names:
            with suppress(AttributeError, ImportError):
                if members := getattr(pkgutil.resolve_name(name), "__abstractmethods__", None):
                    found[name] = sorted(members)
    return found


def parameters(value):
    """As in a `def`, where "size=" has a default."""
    is_class = isinstance(value, type) and not issubclass(value, BaseException)
    if not (is_class or inspect.isfunction(value) or inspect.ismethod(value)):
        return None
    bare = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
        for one in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("Ellipsis", "")


def _members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("adaicl")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    for base in ours:
        if inspect.isfunction(init := vars(base).get("__init__")):
            with suppress(OSError):  # a generated one has no source
                names |= set(re.findall(r"self\.(\w+)(?=[^=(\n]* = )", inspect.getsource(init)))
    public = {name for name in names if not name.startswith("_")} - {"model_config"}
    return sorted(public | (names & {"__call__", "__contains__", "__iter__", "__len__"}))


def commands():
    """Each command's arguments by their place, its flags, and the values that they list."""
    found = {}
    for name, command in internals.commands().items():
        hints = get_type_hints(command.callback)
        found[name] = [
            fact for word, one in _words(command) for fact in _with_values(word, hints[one.name])
        ]
    return found | {"_wsgi.py": _wsgi()}


def required():
    return {
        name: [word for word, one in _words(command) if one.required]
        for name, command in internals.commands().items()
    }


def _words(command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    yield from ((f"argument {at}: {one.name}", one) for at, one in enumerate(arguments, 1))
    for one in command.params:
        if one.param_type_name == "option":
            value = "" if one.is_flag else " VALUE"
            for flag in (*one.opts, *one.secondary_opts):
                yield flag + value, one
                if one.multiple:
                    yield f"{flag} repeated", one


def _wsgi():
    printed = io.StringIO()
    with patch("sys.argv", [WSGI, "--help"]), redirect_stdout(printed), suppress(SystemExit):
        runpy.run_path(WSGI, run_name="__main__")
    flags = sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", printed.getvalue())))
    with internals.no_backend_starts():
        return flags + ["app"] * ("app" in runpy.run_path(WSGI))


def settings():
    variables, prefix = [], internals.Settings.model_config["env_prefix"]
    for name, field in internals.Settings.model_fields.items():
        alias = field.validation_alias or prefix + name
        for variable in getattr(alias, "choices", [alias]):
            variables += _with_values(variable.upper(), field.annotation)
    params = internals.ProjectSettings.model_fields.items()
    return {
        "variables": variables,
        "extra params": [
            fact for name, field in params for fact in _with_values(name, field.annotation)
        ],
    }


def _with_values(name, hint):
    listed = re.findall(r"'([^']+)'", str(hint).partition("Literal")[2])
    return [name, *(f"{name}={value}" for value in listed)]
