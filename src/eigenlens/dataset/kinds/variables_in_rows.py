"""Tables with a row for each gene, protein or indicator, and a column for each sample or year."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.dataset.kinds.join import keys, loose_name, read_sheet, sheets
from eigenlens.dataset.kinds.kind import Claim, Evidence, rebuilt, stem, to_reshape
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, counted
from eigenlens.table.cells import fold
from eigenlens.table.condition import names_in
from eigenlens.table.interpret import interpret
from eigenlens.table.roles import MEASURE
from eigenlens.table.transpose import INTENSITY, PERIOD, sample_columns, transposed

_MOLECULE = re.compile(
    r"#? ?(?:(?:majority|ensembl|entrez|hgnc)[ _.]?)?(gene|probe|transcript|protein|otu|asv|taxon"
    r"|metabolite|mirna|feature)(?:[ _.]?(?:set|group))?(?:[ _.]?(?:id|name|symbol))?s?"
    r"|id_ref|target_id"
)
_INDICATOR = re.compile(
    r"(?:indicator|series|variable|metric|measure|line item)(?:[ _.](?:name|code))?"
)
_ACCESSION = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|(?:[zZ]?OTU|Otu|ASV|ILMN|FBgn|WBGene)_?\d|AT\dG\d{5}|\d+\w*_at$"
)
_LONGEST_SHEET = 10_000  # rows; a longer one beside a few columns describes the rows
_HOUSEKEEPING = {"ACTB", "GAPDH", "B2M", "EEF1A1", "RPLP0", "RPL13A", "PPIA", "UBC", "PGK1", "TP53"}


def are_genes(names: Sequence[str]) -> bool:
    """Whether these are the accessions of genes, probes or taxa, or genes' symbols."""
    some = names[:: max(len(names) // 50, 1)]
    accessions = sum(bool(_ACCESSION.match(name)) for name in some) >= 0.8 * len(some)
    return accessions or len(_HOUSEKEEPING.intersection(map(str.upper, names))) >= 3


def variables_in_rows(evidence: Evidence) -> Claim | None:
    table, options = evidence.table, evidence.options
    if options.transpose is not None or table.cells.block or min(evidence.width, table.height) < 3:
        return None
    naming = [each.name for each in table.columns if not each.numeric or each.role == "label"]
    naming.sort(key=lambda name: not _MOLECULE.fullmatch(fold(name)))
    if not naming or len(samples := sample_columns(evidence.measures)) < 3:
        return None
    molecule = _molecule(evidence, naming[0], samples)
    what = molecule or _indicators(evidence, naming, samples) or _in_sheet(evidence, samples)
    conditions = f"{options.where or ''} {options.supplementary_rows or ''}"
    if not what:
        return _perhaps_turned(evidence, samples)
    if evidence.mentions(table.cells.names) or names_in(conditions, table.cells.names):
        return None
    if evidence.is_sample:
        return to_reshape(f"Each row is {what}")
    turned = rebuilt(transposed(table.cells, table.set_aside.tolist()), table, options)
    if molecule:  # whatever a gene's name suggests
        numeric = (each for each in turned.columns[1:] if each.numeric)
        misread = (c.name for c in numeric if c.kind not in ("constant", "empty", "numbers"))
        turned = turned.with_columns(dict.fromkeys(misread, MEASURE._asdict()))
    text = f"Each row is {what}, so the table was turned round: {counted(turned.height, 'column')} "
    advice = f"{option('transpose', False)} keeps the table as it lies."
    note = Note(text + "became the rows.", Weight.FIRST, advice=advice)
    return Claim("molecules" if molecule else "turned", note, {"transpose": True}, turned)


def left_out_samples(evidence: Evidence) -> Claim | None:
    """In a turned table, `exclude` may name a column of the file, which is now a row or is gone."""
    table, options = evidence.table, evidence.options
    if not (options.exclude and options.transpose):
        return None
    first = table.columns[0].name
    samples = [fold(each or "") for each in table.text(first)]
    gone = {*samples, *(fold(each.cells.get(first, "")) for each in table.cells.captions)}
    given = [each for name in options.exclude for each in _split_if_among(name, gone)]
    named = set(map(fold, given)) & gone
    rows = np.flatnonzero([each in named for each in samples])
    note = Note(f"Left out by {option('exclude')}: {counted(len(rows), 'row')}.")
    rest = tuple(name for name in given if fold(name) not in named)
    table = replace(table, set_aside=np.union1d(table.set_aside, rows))
    return Claim(None, note if len(rows) else None, {"exclude": rest}, table)


def _split_if_among(name: str, known: set[str]) -> list[str]:
    """As in other options, "a,b" means a and b, unless something has that very name."""
    parts = [part for part in name.split(",") if part.strip()]
    return parts if fold(name) not in known and known & set(map(fold, parts)) else [name]


def intensities(evidence: Evidence) -> Claim | None:
    """A mass spectrometer's samples, where 0 means that a protein was not detected."""
    table, options = evidence.table, evidence.options
    if not options.transpose or not evidence.width:
        return None
    named = all(INTENSITY.match(fold(each or "")) for each in table.text(table.columns[0].name))
    if not named or options.log or options.normalize != "auto" or np.nanmin(evidence.low) < 0:
        return None
    options = replace(options, na=(*options.na, "0"))
    table = replace(interpret(table.cells, options), set_aside=table.set_aside)
    chosen: dict[str, Any] = {"na": options.na, "normalize": "none"}
    if np.nanmax(evidence.high) > 100:  # else they are logarithms already
        chosen["log"] = ("all",)
    if options.scale == "auto":
        chosen["scale"] = False
    text = "The numbers are intensities, so 0 was read as not detected."
    advice = f"{option('normalize', 'none')} keeps raw intensities."
    note = Note(text, Weight.MATTERS, advice=advice)
    return Claim("intensities", note, chosen, table)


def _in_sheet(evidence: Evidence, samples: Sequence[str]) -> str | None:
    wanted = set() if evidence.options.join is None else set(map(loose_name, samples))
    for sheet in map(read_sheet, sheets(evidence.options.join)):
        if sheet.height > max(_LONGEST_SHEET, 10 * len(samples)):
            continue
        for names in (sheet.text(key).drop_nulls() for key in keys(sheet)):
            if 2 * len(wanted.intersection(map(loose_name, names))) > len(wanted):
                return f"a variable, as {sheet.name} describes the columns"
    return None


def _indicators(evidence: Evidence, naming: Sequence[str], samples: Sequence[str]) -> str | None:
    table = evidence.table
    named = (name for name in naming if _INDICATOR.fullmatch(fold(name)))
    dated = all(PERIOD.fullmatch(name) for name in samples)
    is_one = dated and any(table.text(name).n_unique() == table.height for name in named)
    return "an indicator" if is_one else None


def _molecule(evidence: Evidence, naming: str, samples: Sequence[str]) -> str | None:
    table, header = evidence.table, _MOLECULE.fullmatch(fold(naming))
    names = table.text(naming).head(50_000)
    if table.height < 20 or names.n_unique() <= len(names) / 2:
        return None
    if not (header or are_genes(names.drop_nulls().to_list())):
        return None
    # Facts about each gene have unrelated names and sizes. Samples are numbered, or agree.
    values = np.nan_to_num(evidence.sample_of(samples))
    low, high = np.quantile(np.quantile(np.abs(values), 0.95, axis=0), [0.1, 0.9])
    numbered = 2 * len(set(map(stem, samples))) <= len(samples) + 1
    agree = np.median(np.corrcoef(values[:, :30].T)) > 0.7
    one_size = high <= (4 * low if np.any(values % 1) else 100 * max(low, 1))
    if not (((numbered or agree) and one_size) or _agree_on_rows(evidence, samples)):
        return None
    noun = (header and header[1]) or "gene or taxon"
    return f"an {noun.upper()}" if noun in ("otu", "asv") else f"a {noun}"


def _agree_on_rows(evidence: Evidence, samples: Sequence[str]) -> bool:
    """Whether the columns agree on which rows are large, over orders of magnitude."""
    logs = np.log1p(np.nan_to_num(evidence.sample_of(samples[:30])))
    return bool(np.quantile(np.corrcoef(logs.T), 0.1) > 0.8 and logs.std(axis=0).min() > 1.2)


def _perhaps_turned(evidence: Evidence, samples: Sequence[str]) -> Claim | None:
    tall = evidence.table.height >= max(1000, 10 * len(samples))
    named = evidence.variables and evidence.variables.label and len(samples) == evidence.width
    if not (
        tall and named and np.ptp(np.log(evidence.mean)) < 2 and _agree_on_rows(evidence, samples)
    ):
        return None
    text = "Every column agrees on which rows are large, as samples do of their genes."
    advice = f"If each row is a variable, use {option('transpose', True)}."
    return Claim("perhaps turned", Note(text, Weight.FIRST, advice=advice))
