"""The entry point: parses, runs a command, and turns bad input into one message."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from eigenlens.cli.arguments import parse, repeatable
from eigenlens.errors import OUT_OF_MEMORY, InputError, OutputError, on_command_line

BAD_INPUT = 2


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        words = sys.argv[1:]
        _own_the_process()
    token = on_command_line.set(True)
    try:
        arguments = parse(words)
        if getattr(arguments, "threads", 0) > 0:  # polars reads this once, as it loads
            os.environ.setdefault("POLARS_MAX_THREADS", str(arguments.threads))
        if arguments.command == "app":
            from eigenlens.cli import app

            app.run(arguments)
        from eigenlens.cli.commands import run

        return run(arguments, repeatable(words, arguments))
    except InputError as error:
        return _refuse(error)
    except MemoryError:
        return _refuse(OUT_OF_MEMORY)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OutputError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or it fails again at exit
        if isinstance(error.__cause__, BrokenPipeError):  # the reader, such as `head`, has enough
            return 1
        return _refuse(error)
    finally:
        on_command_line.reset(token)


def _refuse(message: object) -> int:
    from eigenlens.terminal import Screen

    with suppress(OutputError):
        Screen(stderr=True).line(message, "red", lead="eigenlens: ")
    return BAD_INPUT


def _own_the_process() -> None:
    # Being terminated then unwinds as Ctrl-C does, which removes half-written files.
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it stays ignored.
        if (ending := getattr(signal, name, None)) and signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):  # Windows would write a file or a pipe in its code page
        encoding = None if stream.isatty() or "PYTHONIOENCODING" in os.environ else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's BLAS reads this as it loads
    # On its way out Python searches every object for cycles, which is a tenth of a short run.
    atexit.register(gc.freeze)
