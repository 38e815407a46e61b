"""Help that is read by topic: commands under their jobs, and options under their purposes."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any, TypeVar

from typer.core import TyperCommand, TyperGroup

Function = TypeVar("Function", bound=Callable[..., Any])
Sections = dict[str, list[tuple[str, str]]]

_HEADINGS = "option_headings"
_ROOM_BESIDE_A_NAME = 6


def headed(headings: str | Mapping[str, Sequence[str]]) -> Callable[[Function], Function]:
    """Put all of a function's options under one heading, or the named ones under several."""

    def decorate(function: Function) -> Function:
        everything = list(signature(function).parameters)
        names_by_heading = {headings: everything} if isinstance(headings, str) else headings
        added = {name: heading for heading, names in names_by_heading.items() for name in names}
        setattr(function, _HEADINGS, {**headings_of(function), **added})
        return function

    return decorate


def headings_of(function: object) -> dict[str, str]:
    """The heading of each parameter that has one. A wrapper inherits them with `wraps`."""
    return dict(getattr(function, _HEADINGS, {}))


def _write(sections: Sections, formatter: Any) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)


class CommandWithSections(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = headings_of(self.callback)
        sections: Sections = {"Arguments": [], "Options": []}
        sections |= {heading: [] for heading in headings.values()}
        for parameter in self.get_params(ctx):
            if (row := parameter.get_help_record(ctx)) is not None:
                is_argument = parameter.param_type_name == "argument"
                heading = headings.get(parameter.name or "", "Options")
                sections["Arguments" if is_argument else heading].append(row)
        _write(sections, formatter)


class ProgramWithSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        longest, sections = max(map(len, self.commands)), Sections()
        room = formatter.width - _ROOM_BESIDE_A_NAME - longest
        for name, command in self.commands.items():
            job = getattr(command, "rich_help_panel", None) or "Commands"
            row = name.ljust(longest), command.get_short_help_str(room)
            sections.setdefault(job, []).append(row)
        _write(sections, formatter)
