"""The theory of each section, which the page folds away."""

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
        "places in another sample, and then their intervals are wide."
    ),
    "groups": (
        "Each cell is a group's mean, counted in standard deviations from the mean of all rows. "
        "The table gives eta squared: the share of a component's variance that would remain if "
        "every row were moved to the middle of its group. A small group's mean is uncertain."
    ),
    "target": (
        "PCA does not look at the target, so its largest components need not be the useful ones. "
        "The target was regressed on each component, leaving out one row at a time and predicting "
        "it from the others."
    ),
    "clusters": (
        "k-means splits the rows into k compact parts, and it does so whether or not there are "
        "any clusters. So each split is compared with splits of a single Gaussian cloud of the "
        "same shape (the gap statistic), and is believed only if the rows thin out between its "
        "parts. Otherwise the parts are called segments. Stability is how well a part comes back "
        "when the rows are resampled. Clusters are sought in the data, never on the t-SNE map."
    ),
    "map": (
        "t-SNE moves dots about until each row's nearest neighbours in the table are near it on "
        "the map. Perplexity is roughly how many neighbours each row attends to. It can draw "
        "islands where there is only one cloud, so trust the test for clusters over your eye. "
        "Colour the dots by “Neighbours kept” to see where the map is faithful. Trustworthiness is "
        "1 when no distant row is drawn as a neighbour, and about 0.5 for a random map."
    ),
    "kernel": (
        "Kernel PCA works from how similar each pair of rows is, by a measure called the kernel. "
        "That amounts to PCA in a larger space in which curves can be straight. Its components "
        "have no loadings, and its shares cannot be compared with those of plain PCA."
    ),
    "outliers": (
        "Hotelling's T² is a row's squared distance from the centre along the kept components, "
        "each in its own standard deviations. Q is its squared distance from those components. "
        "The limits allow for the number of rows, so that a clean Gaussian table seldom has any "
        "row beyond them. An unusual row is worth a look, and need not be a mistake."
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
