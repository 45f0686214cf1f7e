"""Stands in for pyusb with one Monsoon HVPM attached, so that the makers' library can run."""
