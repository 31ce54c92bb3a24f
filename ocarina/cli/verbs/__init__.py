"""One module for each verb, named after it and imported only when it is used.

Its docstring is its help, `add_arguments(parser)` declares its options, and
`run(args, settings)` returns the exit status.
"""
