"""The stated limits. Each is checked before the work that it guards begins."""

from mcugen.errors import McugenError

COLUMNS = 4096
LINE_LENGTH = 1 << 20  # characters in one line of a table
TABLES = 100  # in one file or sheet
WILDCARDS = 6  # the columns and stars of a --file-as pattern
TERMS = 5000
DEGREE = 20
FORMULA_LENGTH = 1000
FORMULA_DEPTH = 40
FORMULA_CONDITIONS = 16
DESCENT_WEIGHTS = 2000  # of a logistic regression, whose Hessian has the square of this
OUTPUTS = 256  # targets, or classes
LAYERS = 8
LAYER_SIZE = 1024
WEIGHTS = 100_000
TREES = 5000
TREE_DEPTH = 60
LEAF_VALUES = 100_000  # numbers in all of a model's leaves
UNIT_COEFFICIENTS = 120  # in one unit's record, over all outputs
KNOTS = 70_000  # of a curve: enough for a table of every 16-bit reading
WINDOW = 16_384  # samples in a window, and in a hop
HISTORY = 4096  # samples in a lag, a diff, a mean or an ema
STREAM_COUNT = 1 << 29  # the size of a sample or of a feature, in its steps
WINDOW_SUM = 1 << 31  # a sample's span times the window
STREAM_BYTES = 32_767  # of a stream's state, which a 16-bit chip can then address
ANOMALY_INPUTS = 100
ITERATIONS = 1_000_000
LEARNING_RATES = 16
MAGNITUDE = 1e100  # of a training column's largest value, so that sums of squares fit in float64
HEADER_MAGNITUDE = 1e25  # of an input or a target, so that it and its step are float32 numbers
LEARNER_CELLS = 200_000_000  # rows times terms, for the models that scikit-learn fits in memory
MODEL_BYTES = 16 << 20
HEADER_BYTES = 64 << 20
THRESHOLD_ROW_BYTES = 24_000  # in a test: its script is one array, and an AVR's is at most 32 KB
LOG_BYTES = 64 << 20  # of a testbench's output
RECORD_BYTES = 1024  # more than any calibration record has
DUMP_BYTES = 16 << 20  # of the memory that `inspect` finds one in
IMPORT_BYTES = 256 << 20  # of a file to import; of a skops file's members too, unpacked
IMPORT_OPERATIONS = 200  # in a network's file
IMPORT_CONSTANTS = 400_000  # in a network's file, where batch normalisation and the like add to the weights
IMPORT_BATCH = 65_536  # rows that a network's file takes at once
IMPORT_PRODUCTS = 2_000_000  # of fractions, in one step of a pipeline: some seconds of work


def check(count: int, limit: int, what: str) -> None:
    """Refuse `count` things of a kind that is limited to `limit`."""
    if count > limit:
        shown = f"{count:,}" if count < 10**15 else f"over 10^{int((count.bit_length() - 1) * 0.30102)}"
        raise McugenError(f"Too many {what}: {shown}, and the limit is {limit:,}.")
