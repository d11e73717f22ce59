"""From a table to features. Only a column's name and its values count, never their order."""
