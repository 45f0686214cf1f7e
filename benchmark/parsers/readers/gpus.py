"""What the GPU back ends of several runtimes print: which GPU they took, and that they lost it."""

import re

_FAULT = re.compile(
    r"\bvk[A-Z]\w{1,60}+ failed -\d|ErrorDeviceLost|DeviceLostError|ERROR_DEVICE_LOST"  # Vulkan
    r"|command buffer \d++ failed with status"  # Metal
    r"|(?:CUDA|ROCm) error\b|CL ERROR CODE"
)
# Vulkan's error -4. No later call to that device succeeds.
_LOST = re.compile(r"failed -4\b|DeviceLost|DEVICE_LOST")
_GGML_GPU = re.compile(
    r"(?:ggml_vulkan: \d++ =|^Vulkan\d++:) (?P<vulkan>[^|]{1,200}+)\|"
    r"|^Device \d++: (?P<cuda>[^,]{1,200}+), (?:compute capability|gfx)"
    r"|ggml_metal\w*+: (?:GPU name|picking default device): ++(?P<metal>.{1,200})"
    r"|ggml_opencl: (?:select\w++ )?device: '(?P<opencl>[^']{1,200}+)'"
    r"|^\| ?\d++\| *+\[\w++:gpu:\d++\]\|(?P<sycl>[^|]{1,200}+)\|"
    r"|ggml_cuda_init: failed to initialize|ggml_vulkan: No devices found"
)
_MOST_GPUS = 16


class GpuFaults:
    """A tool goes on timing after a call to the GPU fails, and then prints a very good time."""

    def __init__(self) -> None:
        self._fault = ""

    def take(self, line: str) -> bool:
        """Whether the line tells of a fault."""
        may_be_fault = "fail" in line or "rror" in line or "ERROR" in line
        if not (may_be_fault and _FAULT.search(line)):
            return False
        if not _LOST.search(self._fault):
            self._fault = line
        return True

    def pending(self) -> str:
        return self._fault

    def of_result(self) -> str:
        """The fault that spoils the result which has just been printed, if there is one."""
        fault = self._fault
        if fault and not _LOST.search(fault):
            self._fault = ""
        return fault


class GgmlGpus:
    """The GPUs that a tool of llama.cpp lists as it starts."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._has_results = False

    def take(self, line: str) -> bool:
        """Whether the line names a GPU, or says that none could be used."""
        may_be_gpu = "ggml_" in line or ":gpu:" in line or line.startswith(("Vulkan", "Device"))
        if not may_be_gpu:
            return False
        gpu = _GGML_GPU.search(line)
        if not gpu:
            return False
        self.end_run()
        name = gpu[gpu.lastgroup].strip() if gpu.lastgroup else "none"
        if len(self._names) == _MOST_GPUS:
            return True
        # Metal and OpenCL name their one GPU at several steps.
        if gpu.lastgroup in ("vulkan", "cuda", "sycl") or name not in self._names:
            self._names.append(name)
        return True

    def end_run(self) -> None:
        """The next start of the tool lists its own GPUs, or has none."""
        if self._has_results:
            self._names = []
            self._has_results = False

    def of_result(self) -> str:
        self._has_results = True
        return ", ".join(self._names)
