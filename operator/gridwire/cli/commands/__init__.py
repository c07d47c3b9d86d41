"""One module per verb. Each defines `command`, and its docstring is the verb's line in `--help`."""
