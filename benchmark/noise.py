"""The seeded numbers of noise.mjs, bit for bit."""

import math

import numpy as np

PERIOD = 4_194_301


def fractions(integers):
    bits = np.asarray(integers, np.uint32)
    bits = (bits ^ (bits >> 16)) * np.uint32(0x7FEB352D)
    bits = (bits ^ (bits >> 15)) * np.uint32(0x846CA68B)
    return ((bits ^ (bits >> 16)) >> 8) / 2**24


table = (2 * fractions(np.arange(PERIOD)) - 1).astype(np.float32)


def noise(shape, seed):
    """Floats that are uniform in [-1, 1)."""
    values = np.empty(math.prod(shape), np.float32)
    start = int(fractions([seed])[0] * PERIOD)
    filled = 0
    while filled < values.size:
        part = table[start : start + values.size - filled]
        values[filled : filled + part.size] = part
        filled += part.size
        start = 0
    return values.reshape(shape)


def indices(shape, seed, limit):
    """Whole numbers that are uniform in [0, limit)."""
    return ((noise(shape, seed).astype(np.float64) + 1) * (limit / 2)).astype(np.int32)
