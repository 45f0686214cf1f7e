"""One file for each kind of chart. `choice` picks among them."""
