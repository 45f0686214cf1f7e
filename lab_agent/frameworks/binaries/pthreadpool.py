"""Gives `threads` to the binaries of PyTorch and Caffe2, whose mobile builds read no variable."""

from lab_agent.frameworks.options import Options


def pool_size_on_android(options: Options) -> str:
    """Shell text to follow the command. Other builds may lack the flag, and use OpenMP."""
    if threads := options.count("threads", 1):
        return f" $([ ! -x /system/bin/getprop ] || echo --pthreadpool_size={threads})"
    return ""
