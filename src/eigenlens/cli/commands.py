"""Runs a parsed command: checks its outputs, does the work, writes, and prints."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eigenlens.analyses.registry import METHODS
from eigenlens.batches.load import load_table
from eigenlens.batches.sources import named_files
from eigenlens.batches.writing import check_rows_output
from eigenlens.cli import show
from eigenlens.cli.arguments import OUTPUTS
from eigenlens.dataset.columns import overridden
from eigenlens.errors import InputError, flag
from eigenlens.notes import Note, counted
from eigenlens.options import Options
from eigenlens.progress import watched_by
from eigenlens.result.base import Result, strict_json
from eigenlens.table.examples import read_example
from eigenlens.table.write import check_output, check_table_output, write_table
from eigenlens.terminal import ProgressBars, Screen

SECTION_FAILED = 1


class Job:
    """One command's arguments, sorted into what it reads, what it writes and its options."""

    def __init__(self, arguments: argparse.Namespace, command_line: str) -> None:
        options = dict(vars(arguments))
        self.name, self.command_line = options.pop("command"), command_line
        self.files = list(map(str, named_files(options.pop("tables", []))))
        self.example: str | None = options.pop("example", None)
        self.model: str | None = options.pop("model", None)
        self.json: bool = options.pop("json", False)
        self.explain: list[str] = options.pop("explain", [])
        self.show: list[str] = options.pop("show", [])
        self.outputs = {
            name: Path(options.pop(name)).expanduser() for name in OUTPUTS if name in options
        }
        self.screen = Screen()
        self.remarks = Screen(stderr=True, quiet=options.pop("quiet", False))
        self.options = options

    def source(self) -> Any:
        if bool(self.files) == bool(self.example):
            swallowed = any(isinstance(value, list) for value in self.options.values())
            raise InputError(
                "Give either a table or --example wine."
                + " Put the table before options that take several values." * swallowed
            )
        if self.example:
            return read_example(self.example)
        return self.files[0] if len(self.files) == 1 else self.files

    def check_outputs(self) -> None:
        """So that a mistake in a file's name costs no time and leaves nothing half done."""
        inputs = [*self.files, self.model, *self.options.get("join", ())]
        taken: dict[Path, str] = {}
        for name, path in self.outputs.items():
            if taken.setdefault(path.resolve(), name) != name:
                raise InputError(f"Two outputs would both be written to {path}.")
            if name == "output":
                check_rows_output(path, inputs)
            elif name in ("prepared", "reconstruction"):
                check_table_output(path, inputs=inputs)
            elif name == "figures":
                if path.is_file():
                    raise InputError(f"{flag(name)} needs a folder, and {path} is a file.")
            else:
                check_output(path, inputs=inputs)
            if name == "report" and path.suffix.lower() not in (".html", ".htm"):
                rows = " --rows writes the rows with their results." * (self.name == "explore")
                raise InputError(f"The report is a web page, so {path} must end in .html.{rows}")
            if name == "save":
                from eigenlens.result.archive import check_model_output

                check_model_output(path)
            if name == "plot":
                from eigenlens.charts.plot import check_image

                check_image(path)

    def finish(self, summary: dict[str, Any], notes: list[Note], text: Callable[[], None]) -> None:
        if self.json:
            summary["notes"] = list(map(str, notes))
            self.screen.write(json.dumps(strict_json(summary), allow_nan=False))
            return
        text()
        if notes:
            self.remarks.heading("Notes")
            self.remarks.bullets(notes)
        if self.outputs:
            self.remarks.line()
            self.remarks.line("Wrote " + ", ".join(map(str, self.outputs.values())))


def run(arguments: argparse.Namespace, command_line: str) -> int:
    job = Job(arguments, command_line)
    source = job.source()
    if job.name == "explore":
        stem = job.example or ("table" if job.files == ["-"] else Path(job.files[0]).name)
        stem = Path(stem.removesuffix(".gz")).stem
        job.outputs.setdefault("report", Path(f"{stem}-report.html"))
    job.check_outputs()
    with watched_by(ProgressBars(job.remarks)):
        return {"columns": _columns, "apply": _apply}.get(job.name, _analyse)(job, source)


def _analyse(job: Job, source: Any) -> int:
    from eigenlens.analyses.explore import explore

    name = job.name.replace("-", "_")
    method = next((each for each in METHODS if each.name == name), None)
    result: Result = (method.load("run", name) if method else explore)(source, **job.options)
    result.command = job.command_line
    # Whatever can be refused is worked out before any file is written.
    tables = show.requested_tables(result, job.show, job.explain)
    summary = result.to_dict() if job.json else {"findings": result.findings}
    notes, failures = _write(job, result)
    if job.json:
        summary |= show.as_json(tables)
        summary |= {"report": str(job.outputs["report"])} if "report" in job.outputs else {}
    brief = job.name == "explore" and not job.json  # its report lists each method's choices
    own = result.dataset.all_notes if brief else result.notes
    notes = [*(note for note in own if job.json or not note.weight), *notes]  # else a finding
    job.finish(summary, notes, lambda: show.result(job.screen, result, tables))
    for failure in failures:
        Screen(stderr=True).line(failure, "red", lead="eigenlens: ")
    return SECTION_FAILED if failures else 0


def _write(job: Job, result: Any) -> tuple[list[Note], list[str]]:
    notes: list[Note] = []
    failures: list[str] = []
    writers: dict[str, Callable[[Path], object]] = {
        "output": lambda path: notes.extend(result.write(path)),
        "plot": lambda path: result.plot.main().save(path),
        "figures": lambda path: result.plot.save_all(path),
        "save": result.save,
        "report": lambda path: failures.extend(result.report(path)),
        "prepared": lambda path: notes.extend(_write_rows(result, result.prepared, path)),
        "reconstruction": lambda path: notes.extend(
            _write_rows(result, result.reconstruct(), path)
        ),
    }
    for name, path in job.outputs.items():
        writers[name](path)
    return notes, failures


def _write_rows(result: Result, frame: Any, path: Path) -> list[Note]:
    result.dataset.need_every_row(f"Writing {path.name}")
    return write_table(
        show.with_row_names(result.dataset, frame), path, inputs=result.dataset.inputs
    )


def _apply(job: Job, source: Any) -> int:
    from eigenlens.analyses.load import load
    from eigenlens.result.apply import apply_model

    assert job.model
    applied = apply_model(load(job.model), source, job.outputs.get("output"), **job.options)

    def text() -> None:
        job.screen.line(f"{applied.name}: placed {counted(applied.count, 'row')}", "bold")
        if applied.results:
            job.screen.table(
                "Results", {name: each.tolist() for name, each in applied.results.items()}
            )

    results = {"results": applied.results} if applied.results else {}
    job.finish({"rows": applied.count, **results}, list(applied.notes), text)
    return 0


def _columns(job: Job, source: Any) -> int:
    table, options = load_table(source, Options.of(job.options))
    rows = table.height - len(table.set_aside)
    keys = ("name", "role", "reason", "missing", "mean")
    lines = [{key: getattr(each, key) for key in keys} for each in overridden(table, options)]
    summary = {"rows": rows, "columns": lines}
    job.finish(summary, list(table.notes), lambda: show.columns(job.screen, table, rows, lines))
    return 0
