"""How many components matter, and what shape the cloud of rows has."""

from collections.abc import Iterator

import numpy as np

from eigenlens.analyses.pca.findings.components import component_names, first_components
from eigenlens.checks.chance import ShuffleTest
from eigenlens.checks.shape import Curvature, Dimension
from eigenlens.checks.target import TargetCheck
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.notes import counted, leading_count, percent
from eigenlens.result.finding import Finding

_FLATTERING = 0.03  # of the variance


def against_chance(fit: PCAFit, chance: ShuffleTest, weaker: int, kept: int) -> Iterator[Finding]:
    shares, real = fit.variances / fit.total, chance.above_chance
    drawn = min(2, len(shares))
    evidence = {"above_chance": real, "weaker": weaker, "shuffles": chance.repeats}
    text = leading_count(real, "component stands", "components stand") + " above chance"
    if real == 0:
        shown = max(min(2, len(shares) - 1), 1)
        text = (
            f"No component stands above chance: with {counted(chance.rows, 'row')}, shuffled "
            f"columns can line up as well as these do. {_hold(shown, shares[:shown].sum())}, "
            "which describes these rows and may not hold for others."
        )
    else:
        text += f". {_hold(real, shares[:real].sum())}"
        text += f", and the first two hold {percent(shares[:2].sum())}." if real > 2 else "."
    if weaker:
        further = component_names(range(real, real + weaker))
        text += f" Beneath {'it' if real == 1 else 'them'} lies weaker structure, in {further}."
    yield Finding("variance", text, 1.0, evidence)
    if kept != max(real, drawn):
        text = f"As asked, {counted(kept, 'component is', 'components are')} kept. "
        text += f"{_hold(kept, shares[:kept].sum())}."
        yield Finding("variance", text, 0.7, {"kept": kept, "share": shares[:kept].sum()})


def flattered(fit: PCAFit, unflattered: PCAFit, kept: int) -> Iterator[Finding]:
    shown, likely = (each.variances[:kept].sum() / each.total for each in (fit, unflattered))
    if shown - likely >= _FLATTERING:
        text = (
            f"Filled cells make the components look stronger: {_hold(kept, shown)} in the filled "
            f"table, but would hold about {percent(likely)} with every cell known."
        )
        yield Finding("variance", text, 0.99, {"share": shown, "share_if_complete": likely})


def _hold(count: int, share: float) -> str:
    verb = "holds" if count == 1 else "hold"
    return f"{first_components(count)} {verb} {percent(share)} of the variance"


def flatness(dimension: Dimension, width: int, real: int, curved: bool) -> Iterator[Finding]:
    """`real` components are above chance: with few rows, even noise lies near a plane."""
    evidence = {"effective_dimension": dimension.effective, "plane": dimension.plane}
    plane = dimension.plane
    if plane and real and width > 2 and plane <= min(width / 2, real + 1):
        flat = {1: "a line", 2: "a flat plane"}.get(plane, f"a {plane}-dimensional plane")
        text = (
            f"There are {width:,} columns, but the rows lie close to {flat}, which holds "
            f"{percent(dimension.share)} of their variance."
        )
        text += " Within it, they are curved." * (curved and plane > 1)
        yield Finding("shape", text, 0.75 if plane <= 5 else 0.45, evidence)
    else:
        text = (
            f"The {width:,} columns vary as much as about {dimension.effective:.1f} independent "
            "ones of equal weight would."
        )
        yield Finding("shape", text, 0.25, evidence)


def bent(curvature: Curvature | None, real: int) -> Iterator[Finding]:
    if curvature and curvature.curved:
        text = (
            f"The cloud of rows is curved: from close by it has about "
            f"{curvature.local_dimension:.1f} dimensions, where a flat cloud like it has "
            f"{curvature.flat_dimension:.1f}. PCA's straight axes miss part of that, so look at "
            "t-SNE or kernel PCA as well."
        )
        yield Finding("kernel", text, 0.66 if real else 0.97, vars(curvature))


def predicts(check: TargetCheck, target: str, kept: int) -> Iterator[Finding]:
    evidence = {"target": target, "kept": check.kept, "all": check.overall}
    if check.discarded_matter:
        carriers = component_names(check.carriers) if len(check.carriers) else "them"
        text = (
            f"The discarded components carry the signal for {target}: the {kept} kept explain "
            f"{percent(check.kept)} of it in rows held out, and all together "
            f"{percent(check.overall)}. A model of {target} should keep {carriers} too."
        )
    elif check.overall < 0.01:
        text = f"No component helps to predict {target} in rows held out, by a linear model."
    else:
        best = int(np.argmax(check.explained))
        text = (
            f"In rows held out, the kept components explain {percent(check.kept)} of {target}, "
            f"and all together {percent(check.overall)}. PC{best + 1} does the most, with "
            f"{percent(check.explained[best])}."
        )
    yield Finding("target", text, 0.98, evidence)
