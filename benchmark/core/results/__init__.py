"""Measurements, their statistics, and the forms in which they are sent and given out."""
