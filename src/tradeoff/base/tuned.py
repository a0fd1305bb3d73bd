"""The constants of the default model and of the diagnosis that were set by trying them on tables.

`python -m benchmarks tuned` shows what each is worth, and is how to set it again. The *practice*
tables are every second one of `benchmarks/practice-tables.csv`, with up to 1,000 training rows.
Read a constant as `tuned.NAME` where it is used, so that the benchmark can change it.
"""

# The choice. The first two are preferences, whose price the benchmark shows.
READABLE_COST = 0.02  # the share by which a readable model's RMSE may pass the best model's
ROWS_A_PLAIN_TERM = 10  # from which a least-squares line is taken before a shrunken one
ROWS_A_READABLE_TERM = 5  # with fewer, a long model is too unsure to read. Practice tables.
LUCKY_LEAD = 0.15  # of the error: a larger lead is never put down to luck. Practice tables.
STEP_ERRORS = 2.5  # by which trees must lead every curve in one feature. R's `MASS::GAGurine`.

# A positive target that spans decades. R's `pressure` and `mammals`, and wide calibrations.
NEAR_ZERO = 0.02  # of the largest target; it spans decades if a quarter of the rows lie below
LOG_ERROR_RATIO = 1.5  # by which a fit's RMSE in log y may pass that of the best fit on log y
SMALL_LOG_ERROR = 0.3  # an RMSE in log y that is always good enough
TIGHT_LINE = 0.01  # a line that leaves less of the constant's error is excused

# Which families are compared.
SKEWED_TARGET = 0.5  # the skewness from which a positive target is also fitted on logs. Practice.
# The share of the constant's error below which a Gaussian kernel is tried. Friedman's functions.
LITTLE_NOISE = 0.15

# Larger tables: the tuning half of those in `benchmarks/larger_tables.py`, and simulated ones.
ENOUGH_TO_CHOOSE = 1_500  # the effective number of held-out rows; further folds are not run
ENOUGH_TO_CHOOSE_AGAIN = 300  # in an outer fold, whose choice only counts by its error
LARGER_ROWS = 1_250  # from which the network and deep boosting are compared, in a race
MEMBER_GAIN = 0.003  # the share of its error by which a blend must miss a member, to keep it
RACE_ROWS = 15_000  # a race trains on a sample only if that leaves so many rows
DEEP_LEAVES = 3  # times those of the usual trees

# The blend. Practice tables.
PRIOR_ROWS = 50  # that boosting and the kernel count for, before any row has spoken
LEAST_SHARE = 0.04  # a member with less is not worth its fit

# Boosting. Practice tables.
ROW_SHARE = 0.8  # of the rows that each tree sees
COLUMN_SHARE = 0.6  # likewise of the columns, if there are more than three
LEAF_PENALTY = 2  # on a leaf's value, under any loss but squared error
PROGRESS = 0.003  # the share by which the held-out loss must fall for more trees to count as a gain

# The kernel that learns its directions. Practice tables.
FIRST_ALPHA = 0.1  # the penalty of the first fit, whose gradients give the directions
STRETCH_ROUNDS = 3  # the most times that they are learned. Larger tables.
KERNEL_WIDTH = 2.6  # the length scale, in root mean squared distances of a point from the centre
JOINT_SHARE = 0.5  # of the gradients' covariances that is kept; the rest is put down to noise
LINEAR_WEIGHT = 3.0  # of x·x′, for `linear=True`

# The network. Larger tables, and simulated ones.
HIDDEN_LAYERS = 4
UNITS_A_ROOT = 0.6  # a layer's width, over the square root of the rows
STEPS_A_PASS = 32  # over the rows, which sets the size of a batch
NETWORK_RATE = 0.01  # the learning rate, before it starts to fall

# The split and the forecast. `python -m benchmarks backtest` refits these, on its tuning half.
BIAS_A_VARIANCE = 1.2  # the best model's bias² over its variance, unless a readable one is as good
HIDDEN_EXCESS = 0.55  # by which all signs of finer structure together lower the noise's logarithm
CLEAR_BENDING = 0.05  # from these values, each of the signs counts in full
CLEAR_TAILS = 0.8
CLEAR_DEPENDENCE = 0.3
# The scatter of that logarithm has four parts, which add in quadrature.
LEAST_DOUBT = 0.035
DOUBT_A_ERROR = 0.55  # times the risk's relative standard error
DOUBT_A_EXCESS = 0.35  # times the log of the best model's error over the noise
DOUBT_A_ROOM = 0.55  # times the room for finer structure
DOUBT_SKEW = 0.5  # its draws are lognormal, with this standard deviation in their logarithm
# The powers of n at which bias² usually falls.
CHOSEN_BIAS_RATE = 0.65  # if the model is chosen again with the new rows
GROWING_BIAS_RATE = 0.45  # for trees, kernels and neighbours with their settings held fixed
# Standard deviations by which a learner's rates differ from those expected.
DOUBT_A_RATE = 0.5  # times the usual rate
LEAST_RATE_DOUBT = 0.07
VARIANCE_RATE_DOUBT = 0.2
FORECAST_MARGIN = 0.005  # on either side of the log risk, for each doubling of the rows
