"""Sample the time and allocation of an ordinary optimised program, with its Haskell stacks.

`recorder/` is the C that runs inside the program. `log` reads what it wrote, and `naming` turns
those addresses into the user's names and lines.
"""
