"""The HTML pages: a folder for each section of the site, mirrored in templates/.

`urls.py` lists every page. `base/` and `plots/` hold what the sections share.
"""
