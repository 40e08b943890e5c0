"""One module per Click command, and the options that they share."""
