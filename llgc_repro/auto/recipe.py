"""Every constant of `auto`, in the order of the steps in docs/auto.md. Users set none."""

# Sizes that bound each dense matrix, so that time and memory grow in step with the rows.
SAMPLED_ROWS = 2000
AXES = 100
ANCHORS, ROWS_PER_ANCHOR = 1000, 35  # more in a long table, up to SAMPLED_ROWS
WEIGHED_COLUMNS = 256
LIKELIHOOD_LABELS = 1000
BASIS_LABELS = 2000
REGRESSED_LABELS = 30_000

# 1. Columns
TAMED_BEYOND = 3.0  # standard deviations
NUMBER_LEVELS = 64
CATEGORY_LEVELS = 255

# 2. Space
NOISE_MARGIN = 2.0
UNDAMPED_AXES = 20
WHITENING_ROUNDS = 2
DISCRETENESS = 6.0
SHRINKAGE_PER_AXIS = 0.015

# 3. Texts
TEXT_NEIGHBOURS = 15
RAW_COLUMNS = 50
RAW_UNEVENNESS = 0.5  # the standard deviation of the columns' variances, over their mean
RAW_SQUARED_CORRELATION = 0.001  # beyond chance

# 4. Graph
NEIGHBOURS = 10
ROWS_PER_NEIGHBOUR = 5
DECAY = 4.0  # of a Gaussian weight, out to the farthest neighbour
ALPHAS = {"clusters": 0.975, "manifold": 0.999}

# 5. Kernels
INTERACTION_RANGE = 0.33

# 6. Weights. A hypothesis gives each of its kernels a variance; that of the noise is 1.
TABLE = dict.fromkeys(("linear", "gaussian", "interactions"), 0.5)
TABLE |= {"offset": 2.5, "additive": 0.8, "clusters": 0.8, "sparseness": 5.0}
MANIFOLD, MANIFOLD_ODDS = {"manifold": 7.0}, 0.06
TEXT, OPTIONAL_TEXT_ODDS = {"topics": 2.0, "words": 5.0}, 0.1
VARIANCE_WIDTH, COLUMN_WIDTH = 0.6, 1.8  # the prior's standard deviations, in the log
ITERATIONS = 12

# 8. Probabilities
SOFTNESS = 0.04  # scores that are this close count as about level
NORMALISING_ROUNDS = 10
DISCRIMINANT_ROUNDS, DISCRIMINANT_SHRINKAGE, DISCRIMINANT_WEIGHT = 2, 0.2, 0.15
ADJUSTMENT = 0.3  # in favour of rare classes, times the variance that the scores explain
TEMPERATURE_WIDTH = 0.4  # the prior's standard deviation, in the log
CAUTION = 0.7  # the weights and the discriminant have seen the labels that are left out
