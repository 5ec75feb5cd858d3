"""The public interface, as one line for each promise. Run it to print them."""

import dataclasses
import inspect
from enum import EnumType
from importlib import import_module
from typing import get_args, get_type_hints

from pydantic import BaseModel
from typer.main import get_command

from htnggp.cli.main import app

MODULES = [
    "",
    ".htn",
    ".adapters.gtpyhop",
    ".adapters.gymnasium",
    ".adapters.pyhop",
    ".adapters.unified_planning",
]


def commands(group=None, prefix=""):
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def flags():
    for name, command in commands():
        hints = get_type_hints(inspect.unwrap(command.callback))
        for parameter in command.params:
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield f"htnggp {name} {flag}"
            for kind in (hint := hints[parameter.name], *get_args(hint)):
                if isinstance(kind, EnumType):
                    yield from (f"htnggp {name} {parameter.opts[0]} {choice}" for choice in kind)


def call(name, function):
    """Keywords get a line each, so that adding one breaks no old line."""
    parameters = [
        one for one in inspect.signature(function).parameters.values() if one.name != "self"
    ]
    written = {one: str(one.replace(annotation=one.empty)) for one in parameters}
    yield f"{name}({', '.join(written[one] for one in parameters if one.kind != one.KEYWORD_ONLY)})"
    yield from (f"{name}(*, {written[one]})" for one in parameters if one.kind == one.KEYWORD_ONLY)


def members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("htnggp")]
    yield f"{name} is a class"
    if issubclass(kind, BaseModel):
        yield from (f"{name}.{field}" for field in kind.model_fields)
    elif dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
    elif any("__init__" in vars(base) for base in ours):
        yield from call(name, kind.__init__)
    for member in sorted({member for base in ours for member in vars(base)}):
        if not member.startswith(("_", "model_")) and hasattr(kind, member):
            value = getattr(kind, member)
            yield from call(f"{name}.{member}", value) if callable(value) else [f"{name}.{member}"]


def promises():
    lines = list(flags())
    for module in (import_module(f"htnggp{suffix}") for suffix in MODULES):
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            if inspect.isclass(value):
                lines += members(name, value)
            elif callable(value):
                lines += call(name, value)
    return list(dict.fromkeys(lines))


if __name__ == "__main__":
    print("\n".join(promises()))
