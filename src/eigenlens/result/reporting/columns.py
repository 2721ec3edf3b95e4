"""The columns that a report carries: exact if they fit, else rounded, else the leading ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, dense, is_sparse
from eigenlens.charts.row_style import Gradient, Groups
from eigenlens.parallel import chunks
from eigenlens.report.block import Block, Stored, rounded
from eigenlens.report.packing import Packer
from eigenlens.report.page import Feature, Field, Image
from eigenlens.result.styles import Styles

_MOST_CATEGORIES = 40
_MOST_COLUMNS = 10_000
_FIELD_BYTES = 200  # of its description, beside the block
_MOST_CELLS = 80_000_000  # which a browser must hold, however well they compress
_MOST_FEATURES = 200
_MOST_SPELT = 500_000  # cells that also travel as the file spells them
_MOST_EXACT_BYTES = 8_000_000
_ROUNDINGS = (200, 60, 20)  # steps across a column
_CHUNK_CELLS = 8_000_000
_SAMPLE = 4000


class Columns:
    """Adds fields to a page's block, for the table's rows `held`, until it is full."""

    def __init__(self, styles: Styles, packer: Packer, held: Indices, capacity: int) -> None:
        self._styles, self._block, self._held, self._capacity = styles, packer.block, held, capacity
        self._dataset = dataset = styles.dataset
        self._shown = styles.row_style().shown
        count = len(dataset.columns)
        self._leading = styles.projection.leading_columns if styles.projection else np.arange(count)
        self._sources = np.array(dataset.recipe.inputs, object)[dataset.recipe.sources]
        table, cells = dataset.table, dataset.table.cells
        spelt = cells.kind != "array" and table.height * len(table.columns) <= _MOST_SPELT
        self._original = table.original()[held] if spelt else pl.DataFrame()
        self._spelt = self._original.schema
        self.fields: list[Field] = []
        self.features: list[Feature] = []
        self.lacking = False
        for name in sorted(dataset.groups, key=lambda x: x != dataset.color)[:_MOST_CATEGORIES]:
            category, codes = dataset.groups[name]
            extra = category.codes(table, held[len(self._shown) :])
            values = self._block.numbers(np.r_[codes[self._shown], extra])
            spelling = self._cells(name, table.text(name).gather(held)) if spelt else None
            self.fields.append(Field(name, values, category.levels, spelling))

    def add_found(self, groups: Groups) -> None:
        codes = np.r_[groups.codes[self._shown], np.full(len(self._held) - len(self._shown), -1)]
        levels = [level.name for level in groups.levels]
        self.fields.append(Field(groups.name, self._block.numbers(codes), levels, found=True))

    def add_measures(self) -> None:
        dataset = self._dataset
        ranked = [dataset.color, *dataset.variables.extra_measures, *self._sources[self._leading]]
        wanted = {*dataset.variables.extra_measures, *dataset.recipe.inputs} - {*dataset.groups}
        names = [x for x in dict.fromkeys([*ranked, *dataset.recipe.inputs]) if x in wanted]
        names = [x for x in names if dataset.table.find(x).numeric]
        some = names[: min(_MOST_COLUMNS, _MOST_CELLS // len(self._held))]
        steps = self._rounding(some)
        fields: dict[str, Field] = {}
        for name, values in self._read(some):
            if self._block.size > self._capacity - len(values) - _FIELD_BYTES * len(fields):
                break
            fields[name] = self._measure(name, values, steps)
        self._capacity -= _FIELD_BYTES * len(fields)
        self.lacking = len(fields) < len(names)
        self.fields += [fields[x.name] for x in dataset.table.columns if x.name in fields]
        self._add_features(steps)

    def image(self) -> Image | None:
        """Pictures are drawn from the fields. A pixel that was left out for being flat is dark."""
        table, places = self._dataset.table, {x.name: at for at, x in enumerate(self.fields)}
        if not table.cells.image_shape or self.lacking:
            return None
        names = table.cells.block.names if table.cells.block else table.cells.names
        some = dense(table.numbers(names)[self._held[:: 1 + len(self._held) // 500]])
        limits = float(np.nanmin(some)), float(np.nanmax(some))
        return Image(table.cells.image_shape, [places.get(name, -1) for name in names], limits)

    def _read(self, names: Sequence[str]) -> Iterator[tuple[str, Array]]:
        table = self._dataset.table
        rows = slice(None) if len(self._shown) == table.height else self._held
        for part in chunks(len(names), 1 + _CHUNK_CELLS // table.height):
            values = dense(table.numbers(names[part])[rows])
            yield from zip(names[part], np.ascontiguousarray(values.T, float), strict=True)

    def _rounding(self, names: Sequence[str]) -> int | None:
        """The finest that fits, as judged from a few columns' first rows."""
        room = self._capacity - self._block.size - _FIELD_BYTES * len(names)
        cells = len(names) * len(self._held)
        if not names or 8 * cells <= min(room, _MOST_EXACT_BYTES):
            return None
        few = [values[:_SAMPLE] for _, values in self._read(names[:: 1 + len(names) // 8])]
        for steps in (None, *_ROUNDINGS):
            trial = Block()
            for values in few:
                trial.numbers(values, steps)
            size = trial.size * cells / sum(map(len, few))
            if size <= (0.9 * room if steps else min(0.9 * room, _MOST_EXACT_BYTES)):
                break
        return steps

    def _measure(self, name: str, values: Array, steps: int | None) -> Field:
        kept = rounded(values, steps) if steps else values
        known = kept[: len(self._shown)]
        known = known[np.isfinite(known)]
        unit = float(np.abs(known).max(initial=0)) or 1.0  # squares of huge numbers overflow
        spread = float(np.std(known / unit, ddof=1)) * unit if len(known) > 1 else 0.0
        field = Field(
            name,
            self._block.numbers(values, steps),
            rounded=not np.array_equal(kept, values, equal_nan=True),
            limits=Gradient.of(name, known[:: 1 + len(known) // _SAMPLE]).limits,
            moments=(len(known), float(known.mean()) if len(known) else 0.0, spread),
        )
        if name not in self._spelt or field.rounded:
            return field
        plain = pl.Series(values, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
        return replace(field, cells=self._cells(name, plain))

    def _cells(self, name: str, plain: pl.Series) -> Stored | None:
        """The file's own cells, if the page could not write them from what it has."""
        if name not in self._spelt or self._spelt[name].is_float():
            return None
        cells = self._original[name].cast(pl.String).fill_null("")
        return None if cells.equals(plain.fill_null("")) else self._block.texts(cells)

    def _add_features(self, steps: int | None) -> None:
        """A column that was analysed just as it is costs nothing more."""
        dataset, projection = self._dataset, self._styles.projection
        if not projection:
            return
        places, fit = {x.name: at for at, x in enumerate(self.fields)}, projection.fit
        chosen = [at for at in self._leading.tolist() if self._sources[at] in places]
        chosen = chosen[: min(_MOST_FEATURES, max(30, _CHUNK_CELLS // len(self._held)))]
        filled: Any = dataset.filled
        filled = filled.tocsc() if is_sparse(filled) else filled
        for at in chosen:
            if self._block.size > self._capacity:
                break
            values = dense(filled[:, at : at + 1])[self._shown, 0]
            if len(self._held) > len(values):
                values = np.r_[values, dense(dataset.extra.filled[:, [at]])[:, 0]]
            self.features.append(
                Feature(
                    dataset.recipe.descriptions[at],
                    places[self._sources[at]],
                    self._block.numbers(values, steps),
                    (float(fit.center[at]), float(fit.scale[at])),
                    projection.weights[:, at],
                )
            )
