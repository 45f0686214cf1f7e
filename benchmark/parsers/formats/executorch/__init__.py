"""ExecuTorch's benchmark app and runners."""
