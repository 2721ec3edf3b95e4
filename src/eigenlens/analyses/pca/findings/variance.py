"""How many components matter, and what shape the cloud of rows has."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from eigenlens.analyses.pca.comparisons import LEVEL
from eigenlens.analyses.pca.components import component_names
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.errors import on_command_line, option
from eigenlens.notes import counted, leading_count, percent, quoted
from eigenlens.result.finding import Finding, Shown

_WORTH_SAYING = 0.025  # of the variance
_SCREE, _RUNNING = Shown("scree", "Each"), Shown("scree", "Running total")


def held(found: PCAEvidence, chosen: Sequence[int], then: bool = False) -> str:
    """'PC1 and PC2 hold 63% of the variance'."""
    verb = "then " * then + ("holds" if len(chosen) == 1 else "hold") + " about" * found.corrected
    share = percent(found.shares[list(chosen)].sum())
    return f"{component_names(chosen)} {verb} {share} of the variance"


def against_chance(found: PCAEvidence) -> Iterator[Finding]:
    real, weaker = found.real, found.weaker_components
    named = real or list(range(max(min(2, len(found.shares) - 1), 1)))
    share = found.shares[named].sum()
    evidence = {"above_chance": len(real), "weaker": len(weaker), "share": share}
    evidence["shuffles"] = found.chance.repeats
    holding = held(found, named)
    if found.corrected:
        evidence["share_as_filled"] = found.shares_as_filled[named].sum()
    if (as_filled := evidence.get("share_as_filled", share)) >= share + _WORTH_SAYING:
        holding += f" ({percent(as_filled)} with the filled cells taken as true)"
    advice, test = "", found.chance
    if found.dataset.are_scores and not real:
        text = f"The columns are components already, so chance cannot be tested. {holding}."
    elif real:
        by_changes = test.in_changes and test.observed[0] <= test.high[0]
        text = f"{leading_count(len(real), 'component stands', 'components stand')} above chance"
        text += ", as the changes from row to row show. " if by_changes else ". "
        first_two = f", and the first two hold {percent(found.shares[:2].sum())}"
        text += holding + first_two * (real[:2] == [0, 1] and len(real) > 2) + "."
    else:
        unrelated = (
            "unrelated series that wander as these do"
            if found.dataset.timeline
            else (f"with {counted(found.chance.rows, 'row')}, unrelated columns")
        )
        text = f"No component stands above chance: {unrelated} can line up as well. "
        text += f"{holding}, in these rows alone."
    if weaker:
        text += f" Weaker structure lies in {component_names(weaker)}."
    if (test.in_changes or 0) > len(real) and (tried := found.retried(changes=True)) and tried.real:
        text += " The changes from row to row share more than the levels do."
        count = counted(len(tried.real), "component stands", "components stand")
        advice = f"With {option('changes', True)}, {count} above chance."
    yield Finding("variance", text, 1.0, evidence, advice=advice, shown_in=_SCREE)
    if found.asked and list(range(found.kept)) != named:
        text = f"As asked, {counted(found.kept, 'component is', 'components are')} kept. "
        text += f"{held(found, range(found.kept))}."
        evidence = {"kept": found.kept, "share": found.shares[: found.kept].sum()}
        yield Finding("variance", text, 0.49 if found.rotate else 0.7, evidence, shown_in=_RUNNING)


def flatness(found: PCAEvidence) -> Iterator[Finding]:
    dimension, width, real = found.dimension, len(found.dataset.columns), found.above_chance
    if width < 3 or found.arch:
        return
    evidence = {"effective_dimension": dimension.effective, "plane": dimension.plane}
    plane = dimension.plane
    if plane and real and plane <= min(width / 2, real + 1):  # few rows of noise lie flat too
        flat = {1: "a line", 2: "a flat plane"}.get(plane, f"a {plane}-dimensional plane")
        text = f"There are {width:,} columns, but the rows lie close to {flat}"
        news = plane != real  # else the headline has given its share
        text += f", which holds {percent(found.shares[:plane].sum())} of their variance" * news
        importance = 0.55 if news and plane <= min(3, width / 4) else 0.4
        yield Finding("shape", f"{text}.", importance, evidence, shown_in=_RUNNING)
    else:
        text = (
            f"The {width:,} columns vary as much as about {dimension.effective:.1f} independent "
            "ones of equal weight would."
        )
        yield Finding("shape", text, 0.25, evidence, shown_in=_SCREE)


def curved(found: PCAEvidence) -> Iterator[Finding]:
    if arch := found.arch:
        ends = [int(arch.positions.argmin()), int(arch.positions.argmax())]
        first, last = found.called(found.dataset.names(np.array(ends)))
        text = (
            f"PC2 ({percent(found.shares[1])}) is an arch of PC1 ({percent(found.shares[0])}), not "
            f"a second pattern: the rows lie along one bent gradient, from {first} to {last}."
        )
        share = arch.variance / found.fit.total
        way = "pca --show gradient" if on_command_line.get() else "The PCA's `gradient` table"
        advice = f"{way} gives each row's place along it, which accounts for {percent(share)}."
        shown = Shown("biplot", "Arch", ends)
        yield Finding("components", text, 0.96, {"arch": share}, advice=advice, shown_in=shown)
    elif (curvature := found.curvature) and curvature.curved:
        text = (
            f"The cloud of rows is curved: from close by it has about "
            f"{curvature.local_dimension:.1f} dimensions, where a flat cloud like it has "
            f"{curvature.flat_dimension:.1f}. A map or kernel PCA can follow such curves."
        )
        shown = Shown("biplot", "All pairs" if len(found.components) > 2 else "")
        # Long tails bend a cloud too, and then the curve is no news.
        importance = 0.45 if len(found.long_tailed) else 0.6 if found.real else 0.97
        yield Finding("kernel", text, importance, asdict(curvature), shown_in=shown)


def predicts(found: PCAEvidence, target: str) -> Iterator[Finding]:
    check, name = found.target, quoted(target)
    evidence = {"target": target, "kept": check.kept, "all": check.overall}
    if check.discarded_matter:
        carriers = component_names(check.carriers) if len(check.carriers) else "them"
        text = (
            f"The discarded components carry the signal for {name}: the {found.kept} kept explain "
            f"{percent(check.kept)} of it in rows held out, and all together "
            f"{percent(check.overall)}. A model of {name} should keep {carriers} too."
        )
    elif check.overall < 0.01:
        text = f"No component helps to predict {name} in rows held out, by a linear model."
    else:
        best = int(np.argmax(check.explained))
        text = (
            f"In rows held out, the kept components explain {percent(check.kept)} of {name}, "
            f"and all together {percent(check.overall)}. PC{best + 1} does the most, with "
            f"{percent(check.explained[best])}."
        )
    place = found.pc_comparisons.measures.get(target) if found.dataset.timeline else None
    if place and check.overall >= 0.01 and place.p_values.min() * len(place.p_values) > LEVEL:
        text += " Series that wander as these do can agree so well by chance."
    yield Finding("target", text, 0.98, evidence, shown_in=Shown("target"))
