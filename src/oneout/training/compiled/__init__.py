"""The fast path for perceptrons on a CPU: many consecutive steps per call, compiled by Numba.

Each member trains alone, with its weights in the CPU cache. Every sum runs in one fixed order, so
its result cannot depend on its stack. Whatever this path lacks trains through autograd.
"""
