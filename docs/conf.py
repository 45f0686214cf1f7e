"""Sphinx's settings. `make docs` builds the site, and fails on a link that leads nowhere."""

project = "ailab"
copyright = "The ailab authors"
extensions = ["myst_parser"]
myst_heading_anchors = 3
# Quotes and dashes stay as they are typed, since many are parts of commands.
smartquotes = False
html_theme = "furo"
html_title = "ailab"
html_favicon = "../static/icon.svg"
html_show_sourcelink = False
