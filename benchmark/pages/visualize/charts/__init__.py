"""The visualize page's charts.

`bars`, `history`, `histograms` and `heatmap` each draw one kind from the panels of `data`,
in the order of `ranking`. `section` picks among them, and `tabs` lets people pick.
"""
