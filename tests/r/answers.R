# Writes answers.json: what R finds in the bundled tables, for test_bundled_tables.py.
#
#     cd tests/r && Rscript answers.R
#
# It needs FactoMineR, missMDA, psych, kernlab and jsonlite, and a `python` that has eigenlens.
# The tables are UCI's Wine (Aeberhard and Forina) and Iris (Fisher), as scikit-learn has them.

bundled <- function(name) {
  code <- sprintf("import eigenlens; print(eigenlens.example('%s').write_csv())", name)
  text <- system2("python", c("-c", shQuote(code)), stdout = TRUE)
  read.csv(text = text, check.names = FALSE, stringsAsFactors = TRUE)
}
K <- 3 # components
first <- function(rows) head(rows, 8)[, 1:K]

with_prcomp <- function(X, scale) {
  fit <- prcomp(X, scale. = scale)
  list(sdev = fit$sdev, rotation = fit$rotation[, 1:K], scores = first(fit$x))
}

with_factominer <- function(fit) {
  list(
    eigenvalues = fit$eig[1:K, 1], scores = first(fit$ind$coord),
    cos2 = first(fit$ind$cos2), contributions = first(fit$ind$contrib)
  )
}

answers <- function(name) {
  table <- bundled(name)
  X <- table[names(table) != "class"]
  n <- nrow(X)
  # The test makes the same weights, categories and gaps.
  weighted <- FactoMineR::PCA(
    table, quali.sup = ncol(table), row.w = 1:n %% 3 + 1, ncp = K, graph = FALSE
  )
  halves <- data.frame(lapply(X, function(x) factor(x > median(x))), class = table$class)
  gappy <- replace(as.matrix(X), (7 * row(X) + 3 * col(X)) %% 41 == 0, NA)
  filled <- missMDA::imputePCA(gappy, ncp = 2, threshold = 1e-16, maxiter = 1e5)$completeObs
  unrotated <- unclass(psych::principal(X, nfactors = 2, rotate = "none")$loadings)
  kernel <- kernlab::kpca(scale(X), kpar = list(sigma = 0.1), features = K)
  set.seed(1)
  list(
    scaled = with_prcomp(X, TRUE),
    unscaled = with_prcomp(X, FALSE),
    weighted = c(with_factominer(weighted), list(
      correlations = weighted$var$cor, v_test = weighted$quali.sup$v.test
    )),
    famd = with_factominer(FactoMineR::FAMD(table, ncp = K, graph = FALSE)),
    mca = with_factominer(FactoMineR::MCA(halves, ncp = K, graph = FALSE)),
    filled = filled[is.na(gappy)],
    varimax = unclass(varimax(unrotated, eps = 1e-15)$loadings),
    vif = unname(diag(solve(cor(X)))),
    kmo = psych::KMO(cor(X))$MSA,
    bartlett = psych::cortest.bartlett(cor(X), n)$chisq,
    kernel = first(kernlab::rotated(kernel)),
    kmeans = sort(kmeans(scale(X), 3, nstart = 100)$size)
  )
}

packages <- c("base", "FactoMineR", "missMDA", "psych", "kernlab")
versions <- sapply(packages, function(each) format(packageVersion(each)), simplify = FALSE)
jsonlite::write_json(
  list(versions = versions, wine = answers("wine"), iris = answers("iris")),
  "answers.json", digits = I(13), auto_unbox = TRUE, pretty = TRUE
)
