"""How --help names the values of options."""

from typing import Any

from typer.core import TyperGroup, TyperOption


class PlainHelp(TyperGroup):
    """Left to itself, Typer prints `<bool>` beside a switch, as if it took a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _plain(super().get_params(ctx))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command = super().get_command(ctx, cmd_name)
        _tidy(command, ctx)
        return command


def _tidy(command: Any, ctx: Any) -> None:
    if command:
        _plain(command.get_params(ctx))
        for each in getattr(command, "commands", {}).values():
            _tidy(each, ctx)


def _plain(parameters: list[Any]) -> list[Any]:
    for each in parameters:
        if isinstance(each, TyperOption) and each.metavar is None:
            each.metavar = "" if each.is_flag else "N" if isinstance(each.default, int | float) else "VALUE"
    return parameters
