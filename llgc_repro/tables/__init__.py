"""From a file to features and classes, and back to a file."""

SCALES = ("minmax", "zscore", "none")
