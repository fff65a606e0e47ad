"""The part of triton-tune that runs in the user's Python.

In the program, `hook` installs `pins`, which supplies winners, and `capture`, which saves each new launch by means of
`freeze`. In processes of their own, `worker` compiles a saved launch or tries it on a `bench`, whose outputs `compare`
judges.
"""
