"""From a table with a few labels to a class for every row, and the rows to label next."""
