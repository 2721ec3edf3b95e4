"""Reads a result's findings as a user would, and compares them with its tables and its report."""

import ast
import re
from collections import Counter

import eigenlens as el
from eigenlens.charts.marks import Labels, Points
from eigenlens.charts.text import short_names
from eigenlens.notes import percent
from eigenlens.options import Options
from eigenlens.report.page import Exhibit
from eigenlens.result.chapter import Source
from eigenlens.result.reporting.build import chapters_of

LONGEST = 400  # characters in a finding's statement
MOST_OUTLIERS = 24
WORDS = ["No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"]
COUNT = rf"({'|'.join(WORDS)}|no|[\d,]+)"
SHARE = r"((?:under |over )?[\d.]+%)"
COMPONENTS = r"\b(PC\d+(?:(?:, | and | to )PC\d+)*)"
UNREADABLE = r"(is|reaches|against) \d{7}|\de\+\d|\bnan\b"
OPTIONS = {*vars(Options()), "robust"}
OPTION = r"\b([a-z_]+)=(\[.*?'\]|'[^']*'|True|False|[\d.]*\d)"


def count(word):
    return WORDS.index(word.title()) if word.isalpha() else int(word.replace(",", ""))


def positions(names):
    numbers = [int(each) - 1 for each in re.findall(r"\d+", names)]
    return list(range(numbers[0], numbers[1] + 1)) if " to " in names else numbers


def figures(text, result):
    """Each figure that a text quotes of a PCA, beside the same from the result's tables."""
    variance = result.variance
    shares = variance.get("proportion_if_complete", variance.proportion).to_numpy()
    for names, said in re.findall(rf"{COMPONENTS} (?:then )?holds? (?:about )?{SHARE}", text):
        yield said, percent(shares[positions(names)].sum())
    for said in re.findall(rf"the first two hold {SHARE}", text):
        yield said, percent(shares[:2].sum())
    for name, said in re.findall(rf"\b(PC\d+) \({SHARE}(?: of the variance)?\)", text):
        yield said, percent(shares[positions(name)[0]])
    for names, *said in re.findall(rf"{COMPONENTS} \({SHARE} and {SHARE} of", text):
        yield said, [percent(shares[at]) for at in positions(names)]
    for said in re.findall(rf"{COUNT} rows? (?:is|are) unlike", text):
        yield count(said), len(result.outliers)
    for said in re.findall(rf"{COUNT} components? stands? above", text):
        yield count(said), result.above_chance - len(result._evidence.chance.passed_over)
    between = rf"\b(PC\d+) separates .*?: {SHARE} of its variance lies between the groups of “?"
    for name, said, column in re.findall(rf"{between}(.+?)”?\.(?: |$)", text):
        if "…" not in column and name in result.eta2:
            yield said, percent(result.eta2.loc[column, name])
    for said in re.findall(r"\(VIF ([\d,.]+)\)", text):
        known = {f"{each:,.{int(each < 100)}f}" for each in result.vif.vif}
        yield said, said if said in known else None
    for said in re.findall(r"KMO ([\d.]+)\)", text):
        yield said, f"{result.kmo:.2f}"


def other_figures(text, analysis):
    """As `figures`, for an exploration's clusters and map."""
    for said, sizes in re.findall(r"The rows form (\d+) clusters of (.*?) rows", text):
        true = sorted(analysis.cluster.sizes)
        yield int(said), len(true)
        quoted = [count(each) for each in re.findall(r"\d[\d,]*\d|\d", sizes)]
        yield (min(quoted), max(quoted)), (true[0], true[-1])
    if "No evidence of clusters" in text:
        yield 1, analysis.cluster.n_clusters
    for said in re.findall(r"lowest stability ([\d.]+)\)?;", text):
        yield said, f"{analysis.cluster.clusters.stability.min():.2f}"
    for said in re.findall(rf"t-SNE map keeps {SHARE}", text):
        yield said, percent(analysis.tsne.quality.neighbours_kept.iloc[0])
    for said in re.findall(r"trustworthiness ([\d.]+)\)", text):
        true = analysis.tsne.quality.trustworthiness.iloc[0]
        yield said, f"{min(true, 0.99) if true < 1 else 1:.2f}"  # never rounded up to perfect


def wrong_figures(text, result):
    pairs = [*figures(text, getattr(result, "pca", result)), *other_figures(text, result)]
    return [f"{said} for {true}: {text}" for said, true in pairs if said != true]


def false_advice(finding, frame, options):
    """Follows the advice: it must run, and give the figures that it quotes."""
    for name, value in re.findall(OPTION, finding.advice):
        if name not in OPTIONS | {"level"}:
            continue
        try:
            followed = (el.cluster if name == "level" else el.pca)(
                frame, **options | {name: ast.literal_eval(value)}
            )
        except el.InputError as error:
            yield f"{finding.advice} -> {error}"
        else:
            yield from wrong_figures(finding.advice, followed) if name != "level" else ()


def contradictions(said):
    def both(first, second):
        return re.search(first, said) and re.search(second, said)

    if both("No row is further", "steered by|unlike the rest[:( ]"):
        yield "outliers, and none"
    if both("No component stands", "more correlated than chance") and "no more corr" not in said:
        yield "correlated, yet no component"
    if both("No evidence of clusters", "The rows form|The clusters "):
        yield "clusters, and none"
    for name in re.findall(r"\b(PC\d+) \([^\n]*not distinguishable from chance", said):
        if re.search(rf"\b{name} separates|overlap on {name}\b|lies in [^.]*\b{name}\b", said):
            yield f"{name} is chance, and real"


def exhibits_of(result):
    """The views of each exhibit in the result's report."""
    styles, findings, exhibits = result._styles, result.all_findings, {}
    for part, chapter in chapters_of(result._parts):
        own = [each for each in findings if each.topic in chapter.topics]
        source = Source(part.evidence, part.plots(part.evidence, styles), styles, own)
        exhibits |= {x.name: x.views for x in chapter.blocks(source) if isinstance(x, Exhibit)}
    return exhibits


def unshown(finding, exhibits, dataset):
    """What a finding points to and the report lacks."""
    if not (shown := finding.shown_in):
        return [] if finding.topic == "data" else ["view"]
    views = [each for each in exhibits.get(shown.exhibit, ()) if shown.view in ("", each.label)]
    if not views:
        return [f"{shown.exhibit}: {shown.view}"]
    if not views[0].shows:
        return ["line on what the view shows"]
    chart, names = views[0].chart, dataset.recipe.descriptions
    written = {text for mark in chart.marks if isinstance(mark, Labels) for text in mark.texts}
    for panel in filter(None, chart.panels):
        for axis in (panel.x, panel.y):
            written |= {axis.title, *(name for _, name in axis.ticks or ())}
    dots = [mark.rows for mark in chart.marks if isinstance(mark, Points) and mark.rows is not None]
    short = dict(zip(names, short_names(names), strict=True))
    named = [x for x in shown.columns if x in short or len(x) <= 30] * (
        "spectra" not in dataset.kinds
    )
    lacking = [name for name in named if written.isdisjoint([name, short.get(name)])]
    return lacking + [row for row in shown.rows if not any(row in each for each in dots)]


def faults(result, frame, **options):
    """Pairs of a fault's kind and its instance. `frame` and `options` gave the `result`."""
    pca, findings = getattr(result, "pca", result), result.all_findings
    sentences = Counter(
        x for each in findings for x in re.split(r"(?<=\.)(?<!St\.) (?=[A-Z])", each.text)
    )
    for sentence, times in sentences.items():
        if times > 1 and not sentence.endswith("not distinguishable from chance."):
            yield "repetition", sentence
    said, exhibits = "\n".join(each.statement for each in findings), exhibits_of(result)
    yield from (("contradiction", each) for each in contradictions(said))
    if "unlike the rest" in said and "All are of" not in said and len(pca.outliers) > MOST_OUTLIERS:
        yield "outliers", f"{len(pca.outliers)} of {pca.row_count} rows"
    for finding in findings:
        text = finding.statement
        yield from (("figure", each) for each in wrong_figures(text, result))
        yield from (("advice", each) for each in false_advice(finding, frame, options))
        if len(text) > LONGEST:
            yield "length", text
        flags = [name for name, _ in re.findall(OPTION, text) if name in OPTIONS]
        if flags or re.search(UNREADABLE, text):
            yield "wording", text
        if lacking := unshown(finding, exhibits, result.dataset):
            yield "evidence", f"no {lacking} for: {text}"
