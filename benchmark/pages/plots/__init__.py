"""What all Plotly figures share."""
