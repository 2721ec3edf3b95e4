"""Surveys: ordered answers in words, the form's bookkeeping, and tables of mostly categories."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from eigenlens.dataset.columns import names_present
from eigenlens.dataset.kinds.kind import Claim, Evidence
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.cells import fold, quoted
from eigenlens.table.roles import MEASURE
from eigenlens.table.table import Table
from eigenlens.table.values import Joined, Values


def _two_sided(against: str, towards: str) -> str:
    strong, weak = "strongly|very|extremely|completely|totally", "somewhat|slightly|fairly|mildly"

    def side(word: str) -> list[str]:
        """From weak to strong. 'Agree strongly' is as common as 'Strongly agree'."""
        tiers = (f"{weak}|tend to|a little", "moderately", strong)
        said = ["|".join(f"{a} {word}|{word} {a}" for a in tier.split("|")) for tier in tiers]
        return [*said[:2], word, said[2]]

    neither = f"neither {towards} nor {against}|neither {against} nor {towards}"
    middle = f"neutral|undecided|neither|{neither}|{neither.replace(' nor ', ' or ')}"
    return ",".join([*reversed(side(against)), middle, *side(towards)])


_POLES = "disagree agree,dissatisfied satisfied,unsatisfied satisfied,unlikely likely,"
_POLES += "unimportant important,inaccurate accurate,difficult easy,oppose support,unhappy happy"
# From low to high. Answers of one rank are joined by "|".
_SCALES = [
    *(_two_sided(*pair.split()) for pair in _POLES.split(",")),
    "never,almost never|very rarely,rarely|seldom,occasionally,sometimes,about half the time,"
    "fairly often,often|frequently,very often|usually|most of the time,almost always,always",
    "not at all,a little|slightly|a little bit,somewhat,moderately,quite a bit|a lot,"
    "very|very much,extremely|a great deal",
    "not at all,several days,more than half the days,nearly every day",
    "not at all important|not important,slightly important,somewhat important,"
    "moderately important,important,very important,extremely important",
    "terrible|very poor|very bad,poor|bad,fair|average|neutral|ok,good,very good,excellent",
    "none,very low,low|mild,medium|moderate,high|severe,very high|very severe",
]
_NO_ANSWER = re.compile(
    r"(?:i )?(?:don'?t|do not) know|not (?:applicable|sure)|n/?a|prefer not to \w+|refused"
    r"|no (?:answer|opinion)|unsure"
)
_NUMBERING = re.compile(r"^\(?\d+ ?[-=.:)]? +| \(\d+\)$")
_RATING = re.compile(r"(\d\d?)(?: *[-=:(]? +\(?[^\W\d][^|]*)?")
_BOOKKEEPING = re.compile(
    r"progress|duration(?:inseconds)?|finished|status|location(?:latitude|longitude|accuracy)|seed"
    r"|lastpage|(?:start|end|recorded|submit)date|(?:response|collector)id|distributionchannel"
    r"|(?:user|start)language|ipaddress|qrecaptchascore|.*(?:firstclick|lastclick|pagesubmit|clickcount)"
)
_FORM = {"responseid", "durationinseconds", "recordeddate", "collectorid", "lastpage"}
_FREQUENCIES = "freq", "frequency", "count", "n"
_WEIGHT = re.compile(r"(?:survey|sample|sampling|final|post)?(?:weights?|wt|wgt)")


@dataclass(frozen=True)
class Answers:
    """Columns that share one ordered set of answers."""

    columns: tuple[str, ...]
    ranks: tuple[str, ...]  # the spellings of each, joined by "|"


def ordered_answers(evidence: Evidence) -> Claim | None:
    table, options = evidence.table, evidence.options
    named = [*options.categories, *options.supplementary, *options.exclude]
    kept = names_present(table, [*named, options.color, options.target, options.label])
    worded = [each.name for each in table.columns if each.role == "category" and not each.numeric]
    if options.mixed or len(worded) < 3:
        return None
    said = {name: _answer_counts(table, name) for name in worded if name not in kept}
    answers = []
    scales = [[set(each.split("|")) for each in scale.split(",")] for scale in _SCALES]
    for ranks in (*scales, *filter(None, (_with_worded_ends(table, name) for name in said))):
        known = set().union(*ranks)
        columns = [
            name
            for name, words in said.items()
            if len(words) > 1 and sum(words[each] for each in known) >= 0.95 * words.total()
        ]
        heard = set().union(*(said[name] for name in columns))
        used = ["|".join(sorted(each & heard)) for each in ranks if each & heard]
        if len(used) >= 3:
            answers.append(Answers(tuple(columns), tuple(used)))
            said = {name: words for name, words in said.items() if name not in columns}
    if sum(len(each.columns) for each in answers) < max(3, evidence.width / 2):
        return None
    counts = [
        f"from 1 for {quoted(each.ranks[0].split('|')[0])} to {len(each.ranks)} for "
        f"{quoted(each.ranks[-1].split('|')[0])} in {counted(len(each.columns), 'column')}"
        for each in answers
    ]
    advice = f"{option('mixed', True)} keeps the answers as categories."
    note = Note(f"Ordered answers count {listed(counts)}.", Weight.MATTERS, advice=advice)
    return Claim("survey", note, table=ranked(table, answers), layout={"answers": tuple(answers)})


def _with_worded_ends(table: Table, name: str) -> list[set[str]]:
    """The scale of a column such as 1 (not at all), 2, 3, 4, 5 (very much); else none."""
    cells = table.text(name).drop_nulls().unique().to_list()
    numbered = {int(found[1]): each for each in cells if (found := _RATING.fullmatch(each))}
    is_scale = len(numbered) == len(cells) and sum(map(str.isdecimal, cells)) >= 2
    return [{_plain(numbered[each])} for each in sorted(numbered)] * is_scale


def ranked(table: Table, answers: Sequence[Answers]) -> Table:
    """With the answers as numbers. The cells keep their words, for conditions and for output."""
    numbers, notes = {}, list(table.notes)
    worded = {fold(each.name): each.name for each in table.columns if not each.numeric}
    for scale in answers:
        ranks = {word: at for at, each in enumerate(scale.ranks, 1) for word in each.split("|")}
        for name in filter(None, (worded.get(fold(name)) for name in scale.columns)):
            if unknown := sorted(_answer_counts(table, name).keys() - ranks.keys()):
                text = f"In {name}, read as missing: {listed([*map(quoted, unknown)])}."
                notes.append(Note(text, Weight.MATTERS, name, columns=(name,)))
            cells = table.text(name)
            rank = {each: ranks.get(_plain(each)) for each in cells.drop_nulls().unique()}
            numbers[name] = cells.replace_strict(rank, default=None, return_dtype=pl.Float64)
    if not numbers:
        return table
    measure = MEASURE._asdict() | {"reason": "ordered answers, as ranks", "numeric": True}
    changes = {
        n: measure | {"missing": x.null_count(), "mean": x.mean()} for n, x in numbers.items()
    }
    values = Joined([table.values, Values(list(numbers), pl.DataFrame(numbers))])
    return replace(table.with_columns(changes), values=values, notes=notes)


def bookkeeping(evidence: Evidence) -> Claim | None:
    """What a survey tool records of each response, and the weights, are not answers."""
    table = evidence.table
    if len(table.columns) > 2_000:
        return None
    names = {re.sub(r"[\W_]", "", each.name.lower()): each for each in table.columns}
    if "survey" not in evidence.kinds and _FORM.isdisjoint(names):
        return None
    used = {key: each for key, each in names.items() if each.role in ("measure", "category")}
    reasons = {
        c.name: "the form's bookkeeping" for key, c in used.items() if _BOOKKEEPING.fullmatch(key)
    }
    for key, column in used.items():
        if _WEIGHT.fullmatch(key) and not 20 < (column.mean or 0) < 300:  # not a body's weight
            reasons[column.name] = f"survey weights, which {option('weights', column.name)} applies"
    changes = {name: {"role": "unused", "reason": reason} for name, reason in reasons.items()}
    return Claim("survey", None, table=table.with_columns(changes))


def mostly_categories(evidence: Evidence) -> Claim | None:
    options, variables = evidence.options, evidence.variables
    if options.columns or options.mixed or not variables or not evidence.width:
        return None
    beside = names_present(evidence.table, [*options.supplementary, options.color, options.target])
    count = sum(name not in beside for name in variables.extra_categories)
    if evidence.width == 1 and count > 1 and fold(name := evidence.measures[0]) in _FREQUENCIES:
        text = "This is a table of frequencies, in which a line stands for many cases."
        advice = f"{option('mixed', True)} takes {name} for a measure."
        note = Note(text, Weight.MATTERS, advice=advice)
        return None if variables.weights else Claim("frequencies", note, {"weights": name})
    if count < (2 if evidence.width == 1 else 3 * evidence.width):
        return None
    text = f"Most columns are categories ({count} of {count + evidence.width}), so they count too."
    advice = f"{option('columns')} chooses the columns."
    return Claim("categories", Note(text, Weight.MATTERS, advice=advice), {"mixed": True})


def _plain(answer: str) -> str:
    return _NUMBERING.sub("", fold(answer).replace("\u2019", "'").replace("_", " ")).rstrip(".")


def _answer_counts(table: Table, name: str) -> Counter[str]:
    """How often each answer was given."""
    said = Counter[str]()
    for answer, count in table.text(name).alias("answer").drop_nulls().value_counts().rows():
        if not _NO_ANSWER.fullmatch(_plain(answer)):
            said[_plain(answer)] += count
    return said
