"""`eigenlens app`."""

import argparse
import os
import signal
from typing import NoReturn

from eigenlens.analyses.explore import EXPLORER
from eigenlens.errors import InputError, flag
from eigenlens.live.server import serve
from eigenlens.live.session import Session
from eigenlens.live.state import Source, State
from eigenlens.terminal import Screen


def run(arguments: argparse.Namespace) -> NoReturn:
    options = dict(vars(arguments))
    del options["command"]
    files, example = options.pop("tables", []), options.pop("example", None)
    port, browser = options.pop("port", 0), not options.pop("no_browser", False)
    if "-" in files or (files and example):
        raise InputError("Give the app one table: a file, its parts, or --example wine.")
    if options and not (files or example):
        raise InputError(f"{flag(next(iter(options)))} needs a table. Put the table first.")
    source = Source.of_example(example) if example else Source.of_files(*files) if files else None
    session = Session(EXPLORER, State(source, options) if source else None)
    # The exit does not wait for work in hand, which nobody is left to want.
    try:
        serve(session, port, browser, Screen().write)
    except KeyboardInterrupt:
        os._exit(128 + signal.SIGINT)
    except SystemExit as ending:
        os._exit(ending.code if isinstance(ending.code, int) else 1)
    os._exit(0)
