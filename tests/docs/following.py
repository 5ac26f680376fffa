"""Doing what an example says, as a reader would; or, where that cannot be, checking that it could be understood."""

import ast
import inspect
import io
import re
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import typer
from manual import SHELL

import peerpulse as pp
from peerpulse.cli.main import app

COMMAND_LINE = typer.main.get_command(app)


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def run_command(line, shown=()):
    """It must succeed and print the lines `shown`, whatever their numbers. A line of "..." stands for any."""
    program, *arguments = shlex.split(line, comments=True)
    assert program == "peerpulse", f"`{line}` is not a peerpulse command, and no rule in CANNOT_RUN covers it"
    screen = io.StringIO()
    with redirect_stdout(screen), redirect_stderr(screen), patch.object(sys, "stdin", Keyboard("y\n")):
        status = COMMAND_LINE.main(arguments, "peerpulse", standalone_mode=False)
    assert not status, (line, screen.getvalue())
    for each in shown:
        assert each.strip() == "..." or _shape(each) in _shape(screen.getvalue()), (line, each, screen.getvalue())


def _shape(text):
    return re.sub(r"\d+(?:[,.]\d+)*", "0", " ".join(text.split()))


def run_python(text, names):
    """An expression with a literal in its comment, as in `x  # ['positive']`, must equal that."""
    lines = text.encode().splitlines()
    for statement in ast.parse(text).body:
        comment = lines[statement.end_lineno - 1][statement.end_col_offset :].decode().strip().lstrip("# ")
        if isinstance(statement, ast.Expr) and re.match(r"""[\[({'"\d]|True|False""", comment):
            result = eval(ast.unparse(statement), names)
            assert result == ast.literal_eval(comment), (ast.unparse(statement), result, comment)
        else:
            exec(ast.unparse(statement), names)


def find_command(words):
    """The command that the words begin with, and the rest of them."""
    command = COMMAND_LINE
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        assert words[0] in command.commands, f"peerpulse has no command {words[0]!r}"
        command, words = command.commands[words[0]], words[1:]
    return command, words


def options(command):
    own = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return own.union(["--help"], *map(options, getattr(command, "commands", {}).values()))


def parse(block):
    """Give each command to the real parser, and each call of the API to its real signature."""
    if block.language in SHELL:
        for line, _ in block.commands():
            if "peerpulse" in (words := shlex.split(line, comments=True)):
                command, rest = find_command(words[words.index("peerpulse") + 1 :])
                command.make_context("peerpulse", [word for word in rest if word != "&"])
        return
    for call in (node for node in ast.walk(ast.parse(block.text)) if isinstance(node, ast.Call)):
        name, own = ast.unparse(call.func).removeprefix("pp."), []
        if method := re.fullmatch(r"(?:study|Study\(.*\))\.(\w+)", name):
            function, own = getattr(pp.Study, method[1]), [None]
        elif name in pp.__all__ or (ast.unparse(call.func) == f"pp.{name}" and name.isidentifier()):
            function = getattr(pp, name)
        else:
            continue
        inspect.signature(function).bind(*own, *call.args, **{each.arg: None for each in call.keywords})
