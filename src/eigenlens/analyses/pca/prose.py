"""The fixed text of a PCA's report sections."""

# How to read each chart, for someone who has never heard of the method.
READINGS = {
    "scree": (
        "Variance is how much the rows differ. A bar that rises above the orange band holds more "
        "of it than unrelated columns would. Weaker structure shows only once those are taken out."
    ),
    "cumulative": (
        "The line climbs as components are added. The sooner it is high, the simpler the table."
    ),
    "biplot": (
        "Each dot is a row, and dots close together are alike on these components. "
        "A column tends to be high in the direction of its arrow."
    ),
    "pairs": "Each dot is a row. Look for slopes, curves, gaps and stragglers.",
    "loadings": (
        "A long bar counts for much. Blue columns raise a row's score and orange ones lower it."
    ),
    "intervals": " Where a thin line crosses zero, another sample might reverse the sign.",
    "curves": "Where a curve is far from zero, that part of the spectrum counts for much.",
    "communalities": "A column with a short bar has little in common with these components.",
    "arch": "Read the rows in their order along the line. Its two ends are the least alike.",
    "strips": "Each dot is a row, in its group's strip. Strips that overlap share many scores.",
    "tails": "Each dot is a row. Most crowd at the left, and a few trail far to the right.",
    "steered": "Each dot is a row. The named ones lie so far out that they set its direction.",
    "contributions": "Bars beyond the dashed line give a component more than their even share.",
    "circle": (
        "An arrow that nears the circle is well captured here. Among those, columns that point "
        "the same way rise together."
    ),
    "waterfall": (
        "Each step is a column's standardised value times its loading, and the steps add up to "
        "the score. Click any dot for the same account of its row."
    ),
    "profiles": "Blue is above the average of all rows, and orange is below it.",
    "target": (
        "Each bar is tested on rows that it was not fitted to. A tall grey bar is signal thrown "
        "away."
    ),
    "extremes": "A row right of the upright line lies far out along the components.",
    "outliers": (
        "A row right of the upright line lies far out along the components. "
        "A row above the level line lies off them: it breaks the pattern."
    ),
    "correlations": (
        "Blue columns rise together, and in orange pairs one falls as the other rises. "
        "Related columns stand side by side, so they form blocks."
    ),
    "vif": (
        "At 1, a column has nothing in common with the rest. Above 10, they predict over 90% of "
        "it, which unsettles a regression. Components have no such overlap."
    ),
    "geometry": (
        "PC1 runs along the cloud's length and PC2 across it. Turning moves no row nearer to "
        "another, and a row's new coordinates are its scores."
    ),
    "cloud": "Drag to turn the cloud. Seen edge on, its thickness is what two components lose.",
}
THEORY = {
    "variance": (
        "Principal component analysis (PCA) finds the blend of columns along which the rows differ "
        "most, then the best blend unrelated to the first, and so on. Even unrelated columns give "
        "some blends more variance than others. So each column was shuffled on its own, many "
        "times, which destroys every relation between them. The band covers the middle 90% of the "
        "shares that resulted. The intervals come from repeating the PCA on resampled rows."
    ),
    "components": (
        "A component gives each column a weight, its loading, and the squared loadings sum to 1. "
        "A row's score is the sum of its standardised values times those loadings. Which end of a "
        "component is positive is a convention: here, the largest loading is positive. A "
        "contribution is a squared loading. Two components that hold nearly equal shares can trade "
        "places in another sample, and then their intervals are wide. Rotated components (RC) are "
        "the kept ones, turned so that each rests on few columns. Their loadings are those of "
        "factor analysis, and their scores have a variance of 1."
    ),
    "groups": (
        "In a grid, each cell is a group's mean, in standard deviations from the mean of all rows. "
        "The table gives eta squared: the share of a component's variance that would remain if "
        "every row were moved to the middle of its group. A small group's mean is uncertain."
    ),
    "target": (
        "PCA does not look at the target, so its largest components need not be the useful ones. "
        "The target was regressed on each component, leaving out one row at a time and predicting "
        "it from the others."
    ),
    "outliers": (
        "Hotelling's T² is a row's squared distance from the centre along the real components, "
        "each in its own standard deviations. Q is its squared distance from those components. "
        "The limits allow for the number of rows, so that a clean Gaussian table seldom has any "
        "row beyond them, and they widen where the table's own tails are long. An unusual "
        "row is worth a look, and need not be a mistake."
    ),
    "columns": (
        "A correlation runs from −1 to 1, and sees only straight-line relations. Filled cells are "
        "not used for it. A column's variance inflation factor (VIF) is 1 / (1 − R²), where R² is "
        "the share of it that the other columns predict."
    ),
    "geometry": (
        "The components are the eigenvectors of the columns' covariance matrix, which are the "
        "axes of the ellipse. Their variances are its eigenvalues. PC1 is the line with the least "
        "squared distance to the rows, measured at right angles, whereas a regression line "
        "measures vertically. With more columns it is the same turn in more dimensions."
    ),
}
