"""Options in titled sections: declared once, shown together in `--help`, gathered by name."""

from collections.abc import Callable
from dataclasses import fields
from itertools import groupby
from typing import Any, TypeVar

import click

T = TypeVar("T")


class Option(click.Option):
    """An option with no default of its own: those live in the dataclasses that `gather` fills."""

    section = "Other"

    def __init__(self, names: str, type: Any, help: str, **settings: Any) -> None:
        """A `type` of None makes a flag. A choice's names take the place of {names} in `help`."""
        if isinstance(type, click.Choice):
            help = help.format(names=", ".join(type.choices))
        is_flag = True if type is None else None  # False would make `--up -y` two options.
        super().__init__(names.split(), type=type, is_flag=is_flag, help=help, **settings)


def section(title: str, *options: Option) -> list[Option]:
    for option in options:
        option.section = title
    return list(options)


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Explain an option that is not here, where Click would guess at a mistyped one."""
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            name = error.option_name
            if name == "--window":
                ctx.fail("there is no --window. Give its two ends as --range LOW,HIGH.")
            for other in getattr(ctx.find_root().command, "commands", {}).values():
                if any(name in param.opts for param in other.params):
                    ctx.fail(f"{name} is an option of `ewa {other.name}`, not of this command.")
            raise

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        for title, members in groupby(options, lambda option: getattr(option, "section", "Other")):
            with formatter.section(title):
                formatter.write_dl([row for o in members if (row := o.get_help_record(ctx))])


def command(*params: click.Parameter, examples: str) -> Callable[[Any], Command]:
    return click.command(cls=Command, params=list(params), epilog=f"\b\nExamples:{examples}")


def gather(options: type[T]) -> T:
    """Build a dataclass from the options of the running command that the user gave."""
    context = click.get_current_context()
    given = {
        name: value
        for name, value in context.params.items()
        if context.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT
    }
    names = {field.name for field in fields(options)}  # type: ignore[arg-type]
    return options(**{name: given[name] for name in names & given.keys()})
