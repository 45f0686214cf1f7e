"""Sizes past which input is refused. docs/reference/limits.md lists them for users."""

UPLOAD_BYTES = 16 * 2**30
BODY_BYTES = 64 * 2**20
# Room for a query's 500 filter values, if each is a hash.
ADDRESS_BYTES = 2**16
SPEC_BYTES = 2**20
# A job's stored log stops here, but its program's output is read for results up to OUTPUT_BYTES.
LOG_BYTES = 16 * 2**20
OUTPUT_BYTES = 256 * 2**20
SAMPLES_PER_RESULT = 2_000_000
ROWS_PER_BATCH = 20_000
CELLS_PER_JOB = 1_000
JOBS_PER_SUBMISSION = 5_000
LAUNCHES = 10_000
# Of a sustained run: its seconds, and the samples of one metric that a launch keeps.
SHORTEST_DURATION = 1
LONGEST_DURATION = 8 * 3600
SUSTAINED_SAMPLES = 20_000
TIMELINE_SPANS = 5_000
TIMELINE_CURVES = 32
TIMELINE_POINTS = 1_000
TRACED_LAUNCHES = 100
LABELS = 20
LABEL_LENGTH = 200
NAME_LENGTH = 1_000
TEXT_LENGTH = 100_000
# Sums and squares of millions of values this large still fit a float.
MAGNITUDE = 1e100
# A first try and three retries.
ATTEMPTS = 4
