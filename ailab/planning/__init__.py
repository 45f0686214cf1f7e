"""From what the user typed to a plan: documents, targets, sources and variants."""
