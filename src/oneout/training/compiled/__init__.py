"""The fast path for perceptrons on a CPU: whole stretches of steps, compiled by Numba.

A member trains by itself here, with its weights in the cache. Every sum runs in one fixed order,
so its bits cannot depend on its stack. Whatever this path lacks trains through autograd.
"""
