"""The colours and marker shapes of every chart."""

INK = "#1f2933"
MUTED = "#5f6b78"
QUIET = "#b4bcc5"
GRID = "#e9ecef"
BLUE = "#2a6fb0"
RUST = "#c4561d"
PLUM = "#7a3fa0"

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


def darker(colour: str) -> str:
    """A shade of a dot's colour that can be read as text."""
    return "#" + bytes(round(0.68 * part) for part in bytes.fromhex(colour[1:])).hex()


def dot_style(count: int, small: bool) -> tuple[float, float]:
    """The diameter in pixels and the opacity that keep `count` dots legible."""
    for most, style in ((30, (9, 0.9)), (300, (7, 0.8)), (1000, (5.5, 0.75)), (5000, (4, 0.7))):
        if count * (5 if small else 1) <= most:
            return style
    return 2.5, 0.6
