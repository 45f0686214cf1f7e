"""The visualize page's charts.

`bars`, `history`, `histograms` and `heatmap` each draw one kind from the panels of `data`.
`section` picks among them, and `tabs` lets people pick.
"""
