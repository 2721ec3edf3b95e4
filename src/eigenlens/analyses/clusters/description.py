"""What each part of a split is like, in the table's own names, units and directions."""

from dataclasses import replace

import numpy as np
import polars as pl

from eigenlens.arrays import Indices, sample_rows
from eigenlens.checks.clusters.profiles import (
    Match,
    Mirror,
    Profiles,
    find_mirrors,
    match_category,
    profile,
    rank_markers,
)
from eigenlens.checks.clusters.splits import Split
from eigenlens.dataset.dataset import Dataset
from eigenlens.notes import cut
from eigenlens.result.evidence import lazy

_MOST_WORDS = 10
_MOST_LEVELS = 200  # of a category that is compared with the clusters
_PURE, _WHOLE = 0.8, 0.5  # of a part that has a level, and of the level that is in the part
_TEXT_ROWS, _TEXT_LENGTH = 20_000, 1_000
_NAME_LENGTH = 24  # of one column or level within a name
_NAMELESS = frozenset({"embedding", "pixels"})  # kinds of table whose columns mean nothing alone


class Description:
    def __init__(self, dataset: Dataset, split: Split) -> None:
        self.dataset, self._split = dataset, split

    @lazy
    def _prepared(self) -> Profiles:
        return profile(self.dataset.values, *self.dataset.scaling, self._split.labels)

    @lazy
    def profiles(self) -> Profiles:
        recipe, found = self.dataset.recipe, self._prepared
        signs = np.where(np.isin(self.dataset.columns, recipe.negated), -1, 1)
        return replace(
            found,
            means=recipe.undo(found.means),
            overall=recipe.undo(found.overall[None])[0],
            rest=recipe.undo(found.rest),
            deviations=found.deviations * signs,
            contrasts=found.contrasts * signs,
        )

    @lazy
    def markers(self) -> list[Indices]:
        """Each part's columns, the most telling first."""
        return rank_markers(self.profiles.contrasts)

    @property
    def has_telling_columns(self) -> bool:
        return not self.dataset.kinds & _NAMELESS

    @lazy
    def mirrors(self) -> list[Mirror]:
        def in_own_units(mirror: Mirror) -> Mirror:
            rows = np.zeros((len(mirror.values), len(self.dataset.columns)))
            rows[:, mirror.column] = mirror.values
            return replace(mirror, values=self.dataset.recipe.undo(rows)[:, mirror.column])

        found = find_mirrors(self.dataset.values, self._prepared, self._split.labels)
        return list(map(in_own_units, found))

    @lazy
    def match(self) -> Match | None:
        """Of the categories that did not shape the split, the closest to it."""
        matches = (
            match_category(name, category.levels, codes, self._split.labels)
            for name, (category, codes) in self.dataset.groups.items()
            if name not in self.dataset.recipe.inputs and len(category.levels) <= _MOST_LEVELS
        )
        return max(matches, key=lambda match: match.adjusted_rand, default=None)

    @lazy
    def words(self) -> list[list[str]]:
        """The words of each part's texts that the other rows use least, the most telling first."""
        found: list[list[str]] = [[] for _ in self._split.sizes]
        if (texts := self.dataset.texts) is None:
            return found
        rows = sample_rows(len(texts), _TEXT_ROWS, self.dataset.options.seed)
        labels, some = self._split.labels[rows], [texts[row][:_TEXT_LENGTH] for row in rows]
        words = pl.Series(some).str.to_lowercase().str.extract_all(r"\p{L}[\w'’-]*\w")
        uses = pl.DataFrame({"part": labels, "word": words.list.unique()}).explode("word")
        counts = uses.drop_nulls().group_by("part", "word").len("uses").sort("word", "part")
        part, inside = counts["part"].to_numpy(), counts["uses"].to_numpy()
        outside = counts.select(pl.sum("uses").over("word")).to_series().to_numpy() - inside
        sizes = np.bincount(labels)[part]
        ours, theirs = inside / sizes, (outside + 1) / (len(rows) - sizes + 1)
        # A word's term in the Kullback-Leibler divergence. Common words cancel, in any language.
        scores = ours * np.log(ours / theirs / 2) * (inside > 1)
        for at in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)].tolist():
            if len(chosen := found[part[at]]) < _MOST_WORDS:
                word = counts["word"][at]
                # One of "card" and "cards" is enough.
                if not any(word.startswith(x[:5]) or x.startswith(word[:5]) for x in chosen):
                    chosen.append(word)
        return found

    @lazy
    def names(self) -> list[str]:
        """By a category, else by words, else by markers. Empty where nothing marks a part."""
        parts = range(self._split.count)
        short, long = ([self._name(part, most) for part in parts] for most in (2, 4))
        return [long[at] if short.count(name) > 1 else name for at, name in enumerate(short)]

    def marked_by(self, part: int, most: int) -> str:
        """'high a, b, low c'."""
        markers, contrasts = self.markers[part][:most], self.profiles.contrasts[part]
        sides: dict[str, list[str]] = {}
        for column in markers:
            name = cut(self.dataset.columns[column], _NAME_LENGTH)
            is_level = column >= len(self.dataset.recipe.measures)
            words = ("not ", "") if is_level else ("low ", "high ")
            sides.setdefault(words[bool(contrasts[column] > 0)], []).append(name)
        return "; ".join(word + ", ".join(names) for word, names in sides.items())

    def level_of(self, part: int) -> str:
        """The level of a category that nearly all of a part has, and few other rows."""
        if not (match := self.match):
            return ""
        counts = match.counts[part]
        level = int(counts.argmax())
        size, total = self._split.sizes[part], match.counts[:, level].sum()
        held, others = counts[level], len(self._split.labels) - size
        if held < _PURE * size or held <= _WHOLE * total or total - held > _WHOLE * others:
            return ""
        name = cut(match.levels[level], _NAME_LENGTH)
        is_clear = sum(map(str.isalpha, name)) > 2 and name.lower() not in ("yes", "true", "false")
        return name if is_clear else f"{cut(match.name, _NAME_LENGTH)} {name}"

    def _name(self, part: int, most: int) -> str:
        short = [cut(each, _NAME_LENGTH) for each in self.words[part][: most + 1]]
        has_room = len(", ".join(short)) <= _NAME_LENGTH
        words = ", ".join(short if has_room else short[:most])
        return self.level_of(part) or words or self.marked_by(part, most * self.has_telling_columns)
