"""Every constant of `auto`, in the order of the steps in docs/auto.md. Users set none."""

# Sizes that bound each dense matrix, so that time and memory grow in step with the rows.
SAMPLED_ROWS = 4000  # for the columns' curves and the principal axes
SAMPLED_CELLS, FEWEST_SAMPLED_ROWS = 2**24, 500  # so a very wide table gives fewer
AXES = 100
WHITENING_ROWS = 2000
ANCHORS = 1000, 2000
ROWS_PER_ANCHOR = 35  # between those two bounds
TEXT_ANCHORS = 2000
WEIGHED_COLUMNS = 256
WEIGHING_LABELS = 1000
BASIS_LABELS = 2000
REGRESSED_LABELS = 30_000
CALIBRATION_ROWS = 2000

# 1. Columns
KNOTS = 64
TAMED_BEYOND = 3.0  # standard deviations
NUMBER_LEVELS = 64
CATEGORY_LEVELS = 255
UNDAMPED_LEVELS = 4  # a category with more counts for less in the space

# 2. Space
WIDE_COLUMNS = 95  # noise is damped in full from here on, and gradually before
NOISE_MARGIN = 2.0
UNDAMPED_AXES = 20
LEAST_GAIN = 0.05
WHITENING_ROUNDS = 2
TIED_DISCRETENESS, CATEGORY_DISCRETENESS = 4.0, 10.0
SHRINKAGE_PER_AXIS = 0.015
TEXT_NEIGHBOURS = 15

# 3. Graph
NEIGHBOURS = 10
ROWS_PER_NEIGHBOUR = 5
EDGE_DECAY = 3.0
SHARE_DECAY = 5.0
CLUSTER_ALPHA = 0.975
MANIFOLD_ALPHA = 0.999
LEAST_REACH = 0.3

# 4. Covariance: for each hypothesis, the variances of the kernels that it uses
TABLE = {
    "clusters": 0.85,
    "linear": 0.25,
    "gaussian": 0.4,
    "sparseness": 2.0,
    "offset": 0.65,
    "additive": 0.5,
    "interactions": 0.3,
    "noise": 0.9,
}
MANIFOLD = {"manifold": 1.8, "noise": 0.25}
LOCAL = {"local": 1.5, "clusters": 0.3, "noise": 0.2}
TEXT = {"offset": 0.3, "noise": 0.5}
EACH_TEXT = {"topics": 1.0, "words": 2.5}
OPTIONAL_TEXT_SHARE = 0.5
LOCAL_DECAY = 1.3  # over the usual distance to a neighbour
INTERACTION_RANGE = 0.33

# Their odds against TABLE, before any label
MANIFOLD_ODDS = 0.06
LOCAL_ODDS = 1e-8  # it leaves no columns to weigh, so it must win by far
TEXT_ODDS, OPTIONAL_TEXT_ODDS, TEXT_ALONE_ODDS = 2.0, 0.1, 100.0

# The odds of the raw rows. Each pair is a span over which they rise or fall.
RAW_ODDS = 5.0
RAW_COLUMNS = 50, 120
RAW_EFFECTIVE_COLUMNS = 3, 7
RAW_EVENNESS = 0.7, 0.9
RAW_SQUARED_CORRELATION = 0.001, 0.004  # beyond chance
NEGLIGIBLE_VARIANCE = 1e-24
SPARSITY_POWER = 8

# 5. Weighing
STEPS = 12
PRIOR_WIDTH = 2.0  # of the log of each variance and weight
NOISE_PRIOR_WIDTH = 0.3
VARIANCE_STEP, COLUMN_STEP, LAST_STEP_SHARE = 0.4, 0.55, 0.07
VARIANCE_SLOPE, COLUMN_SLOPE = 0.7, 0.3  # a steeper gradient gives no longer a step
CLASS_POWER = 1.2
COLUMN_POWER, USUAL_COLUMNS = 0.25, 20

# 6. Probabilities
DISCOUNTED_LABELS, LEAST_CLASS_LABELS = 0.33, 0.3  # a class's size, in labels
SLOPE, SLOPE_CLASS_POWER = 0.32, 0.4
SHARPNESS_WIDTH, UNEVEN_BLUNTNESS = 1.45, 12.0  # the prior of the log of the sharpness
LEFT_OUT_POWER = 0.37  # the left-out labels are not independent, so each counts for less
OPTIMISM, OVERFITTED_GAIN = 0.3, 0.07  # weighing saw those labels, which flatters them
SOFT_LABEL_SHARPNESS = 3.7
DISCRIMINANT_WEIGHT, DISCRIMINANT_LABEL_POWER = 3.2, -0.6
DISCRIMINANT_SHRINKAGE, DISCRIMINANT_SHRINKAGE_PER_AXIS = 0.05, 0.002
