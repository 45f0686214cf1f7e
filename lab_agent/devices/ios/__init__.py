"""iPhones and iPads, through the Mac that they are attached to."""
