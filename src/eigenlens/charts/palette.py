"""The colours and marker shapes of every chart."""

import functools

import numpy as np

INK = "#1f2933"
MUTED = "#5f6b78"
QUIET = "#b4bcc5"
GRID = "#e9ecef"
BLUE = "#2a6fb0"
RUST = "#c4561d"
PLUM = "#7a3fa0"
MARKED = "#c2185b"  # what a finding names

# Six of Okabe and Ito's colours, three of Paul Tol's and a near black: safe for the colour-blind.
GROUP_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#332288",
    "#56b4e9",
    "#d55e00",
    "#ddcc77",
    "#882255",
    "#151515",
)
SYMBOLS = ("circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "x", "star")
SYMBOL_GROWTH = 1.25  # other shapes look smaller than a circle of their width

# Ramps change steadily in lightness, so they survive colour blindness and grey print.
SEQUENTIAL = ("#e3cf3f", "#6cbf63", "#25998a", "#31688e", "#3f1f6b")
DIVERGING = ("#d9722f", "#f1bd98", "#f8f7f5", "#a6c8e4", "#4589c4")  # all bear dark text

# Up to so many dots have this diameter in pixels, and this opacity.
DOT_STYLES = (
    (30, 9, 0.9),
    (300, 7, 0.8),
    (1000, 5.5, 0.75),
    (5000, 4, 0.7),
    (25_000, 2.8, 0.65),
    (150_000, 2.2, 0.6),
    (10**9, 1.5, 0.5),
)

# Ottosson's Oklab, in which distance is how different two colours look.
_TO_CONES = np.array([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
_TO_OKLAB = np.array([[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]])


@functools.cache
def group_colours(count: int) -> tuple[str, ...]:
    """`GROUP_COLOURS`, then each time the colour least like all so far (Glasbey's method)."""
    if count <= len(GROUP_COLOURS):
        return GROUP_COLOURS
    given = [list(bytes.fromhex(each[1:])) for each in GROUP_COLOURS]
    rgb = np.vstack([given, 15 + 15 * np.indices((16, 16, 16)).reshape(3, -1).T])
    lab = np.cbrt((rgb / 255) ** 2.2 @ _TO_CONES.T) @ _TO_OKLAB.T
    chroma = np.hypot(lab[:, 1], lab[:, 2])  # grey means "other", and neon tires the eye
    usable = (lab[:, 0] > 0.4) & (lab[:, 0] < 0.8) & (chroma > 0.06) & (chroma < 0.21)
    gaps, chosen = np.where(usable, np.inf, 0), []
    for slot in range(count):
        chosen.append(slot if slot < len(given) else int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(lab - lab[chosen[-1]], axis=1))
    return tuple("#" + bytes(rgb[each].tolist()).hex() for each in chosen)


def darker(colour: str) -> str:
    """A shade of a dot's colour that can be read as text."""
    return "#" + bytes(round(0.68 * part) for part in bytes.fromhex(colour[1:])).hex()


def dot_style(count: int, small: bool) -> tuple[float, float]:
    """The diameter in pixels and the opacity that keep `count` dots legible."""
    crowd = count * (5 if small else 1)
    return next((size, opacity) for most, size, opacity in DOT_STYLES if crowd <= most)
