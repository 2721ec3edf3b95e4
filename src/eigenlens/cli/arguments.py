"""The commands and their options. Nothing here loads NumPy, so that `--help` is instant."""

import argparse
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn

from eigenlens.analyses.registry import EXPLORE_SETTINGS, METHODS
from eigenlens.errors import InputError, flag, shell_line, suggest
from eigenlens.options import Options, Reading
from eigenlens.result.method import Method, Setting
from eigenlens.version import __version__

OUTPUTS = ("output", "plot", "figures", "save", "report", "prepared", "reconstruction")

_ROWS_HELP = "write every row beside its results (.csv, .tsv, .parquet, .xlsx, or a folder)"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Options that were not given are absent, so that the functions' own defaults apply."""
    parser = Parser(
        prog="eigenlens",
        description="Shows a table's structure, says what it means, and which parts are real.",
        epilog="Start with: eigenlens explore --example wine",
    )
    parser.add_argument("--version", action="version", version=f"eigenlens {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (summary, add) in _COMMANDS.items():
        add(
            commands.add_parser(
                name,
                help=summary,
                description=summary[0].upper() + summary[1:] + ".",
                usage=f"%(prog)s {'MODEL ' * (name == 'apply')}TABLE [options]",
                argument_default=argparse.SUPPRESS,
                allow_abbrev=False,
            )
        )
    if words and words[0] not in _COMMANDS and not words[0].startswith("-"):
        hint = "" if Path(words[0]).suffix else suggest(words[0], _COMMANDS)
        hint = hint or " To analyse a table, put `explore` before it."
        raise InputError(f"There is no command {words[0]!r}.{hint}")
    arguments, unknown = parser.parse_known_args(words or ["--help"])
    if not arguments.command:
        parser.error("name a command")
    command = commands.choices[arguments.command]
    if unknown:
        hint = suggest(unknown[0], re.findall(r"--[a-z0-9-]+", command.format_help()))
        raise InputError(f"{command.prog} does not take {unknown[0]!r}.{hint}")
    return arguments


def repeatable(words: Sequence[str], arguments: argparse.Namespace) -> str:
    """The command for a report that may be forwarded: files lose their folders."""
    files = {*arguments.tables} if "tables" in arguments else set()
    files |= {getattr(arguments, name) for name in OUTPUTS if name in arguments}
    files |= {*getattr(arguments, "join", ())}

    def shorten(word: str) -> str:
        """A file may stand alone, or be joined to its option as in -oFILE and --plot=FILE."""
        file = max((file for file in files if word.endswith(file)), key=len, default="")
        return word.removesuffix(file) + Path(file).name

    return shell_line(["eigenlens", *map(shorten, words)])


def _add_settings(parser: Parser, settings: Sequence[Setting]) -> None:
    for each in settings:
        parser.add_argument(*each.flags, dest=each.name, help=each.help, **each.parsing)


def _add_fields(group: Any, chosen: Sequence[Field[Any]]) -> None:
    for field in chosen:
        settings = dict(field.metadata)
        if "choices" in settings and "type" not in settings:
            settings["type"] = str.lower
        group.add_argument(flag(field.name), **settings)


def _input(parser: Parser) -> None:
    parser.add_argument(
        "tables",
        nargs="*",
        metavar="TABLE",
        help="a file, several parts of one table, or - for standard input",
    )
    parser.add_argument("--example", metavar="NAME", help="wine, iris, digits or breast_cancer")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--quiet", action="store_true", help="print no notes or progress")


def _shared(parser: Parser, *, preparing: bool = True) -> None:
    if preparing:
        group = parser.add_argument_group("choosing and preparing")
        _add_fields(group, fields(Options)[len(fields(Reading)) :])
        group.add_argument(
            "--no-scale", dest="scale", action="store_false", help="keep the columns' own units"
        )
    _add_fields(parser.add_argument_group("reading"), fields(Reading))


def _table_output(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help=_ROWS_HELP)


def _method(method: Method, parser: Parser) -> None:
    _input(parser)
    _table_output(parser)
    parser.add_argument("--plot", metavar="FILE", help="draw the main chart (.png, .svg, .pdf)")
    parser.add_argument("--report", metavar="FILE", help="write an HTML report")
    parser.add_argument("--save", metavar="FILE", help="save the model, for `eigenlens apply`")
    _add_settings(parser, [*method.settings, *method.command_settings])
    _shared(parser)


def _explore(parser: Parser) -> None:
    _input(parser)
    add = parser.add_argument
    add("-o", "--output", dest="report", metavar="FILE", help="default: NAME-report.html")
    add("--rows", dest="output", metavar="FILE", help=f"also {_ROWS_HELP}")
    add("--figures", metavar="DIR", help="also save every chart there")
    add("--plot", metavar="FILE", help="also draw the biplot (.png, .svg, .pdf)")
    _add_settings(parser, EXPLORE_SETTINGS)
    _shared(parser)


def _apply(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file written by --save")
    _input(parser)
    _table_output(parser)
    _add_fields(parser, [each for each in fields(Options) if each.name == "scheduler"])
    _shared(parser, preparing=False)


def _app(parser: Parser) -> None:
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="or drop one on the page")
    parser.add_argument("--example", metavar="NAME", help="wine, iris, digits or breast_cancer")
    parser.add_argument("--port", type=int, metavar="N", help="default: any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    _add_settings(parser, EXPLORE_SETTINGS)
    _shared(parser)


def _columns(parser: Parser) -> None:
    _input(parser)
    _shared(parser)


_COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "explore": ("run everything, print the findings and write an HTML report", _explore),
    "app": ("open a live page: drop a file, correct it by clicking, and drill in", _app),
    **{x.name.replace("_", "-"): (x.summary, functools.partial(_method, x)) for x in METHODS},
    "apply": ("place new rows with a saved model", _apply),
    "columns": ("show how each column was read, and why", _columns),
}
