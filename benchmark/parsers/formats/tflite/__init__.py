"""TFLite's and LiteRT's benchmark tool."""
