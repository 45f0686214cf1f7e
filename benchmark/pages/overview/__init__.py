"""The overview: each model on each kind of device, worst first."""
