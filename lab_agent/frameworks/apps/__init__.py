"""Benchmarks that are apps on a phone: their recipes, and the scripts that start them."""
