"""The types of ExecuTorch's tensors that numpy has too. The agent reads this as well."""

# By c10::ScalarType.
DTYPES = {
    0: "uint8",
    1: "int8",
    2: "int16",
    3: "int32",
    4: "int64",
    5: "float16",
    6: "float32",
    7: "float64",
    11: "bool",
}
