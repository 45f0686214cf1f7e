"""The patterns that fields must match, each with the words in which an error says so."""

# PostgreSQL cannot store NUL, so no text that reaches a database may hold one.
NO_NUL = r"^[^\x00]*$"
ONE_LINE = r"^[^\x00-\x1f]*$"
SHA256 = r"^[0-9a-f]{64}$"
VARIABLE = r"^[A-Za-z_][A-Za-z0-9_]*$"
CPU_MASK = r"^(0x)?[0-9a-fA-F]{1,64}$"
EVENT = r"^[A-Za-z][A-Za-z0-9_.:/=-]{0,99}$"
LABEL_KEY = r"^\w[\w./-]{0,49}$"

IN_WORDS = {
    LABEL_KEY: "should be a label's key: up to 50 letters, digits and _ . / -",
    NO_NUL: "should hold no NUL character",
    ONE_LINE: "should be one line, with no tab or other control character",
    SHA256: "should be a SHA-256 sum: 64 of the digits 0-9 and a-f",
    VARIABLE: "should be a variable's name: letters, digits and _, with no digit first",
    CPU_MASK: 'should be a mask of cores in hexadecimal, as in "f0"',
    EVENT: 'should be the name of one event, as in "cache-misses"',
}
