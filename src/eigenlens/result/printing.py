"""Tables cut to what a terminal can show."""

import numpy as np
import polars as pl

MOST_LINES = 30  # of a table that was not asked for by name
MOST_ACROSS = 8  # components or clusters


def strongest_lines(title: str, frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """A long table cut to the lines with the largest numbers, in its own order."""
    if frame.width > MOST_ACROSS + 1:
        title += f", for the first {MOST_ACROSS} of {frame.width - 1:,}"
        frame = frame[:, : MOST_ACROSS + 1]
    if frame.height <= MOST_LINES:
        return {title: frame}
    sizes = np.abs(frame[:, 1:].to_numpy()).max(axis=1)
    lines = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LINES])
    return {f"{title} (the strongest {MOST_LINES} of {frame.height:,} columns)": frame[lines]}
