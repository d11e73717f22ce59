"""Tables, figures and statistics for any experiment, drawn from stored results alone."""
