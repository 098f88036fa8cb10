"""The multilingual model and its reader as machine code.

`build.py` compiles the loops with numba when the package is built. A running program imports only `library.py`,
`records.py`, `weights.py`, `workspace.py`, `reading.py` and `engine.py`, which need no numba.
"""
