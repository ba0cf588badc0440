"""NumPy's column of host.mjs. Its product uses all cores, as ours does, and its FFT one."""

import numpy as np
from timing import report, settings


def prepare():
    rng = np.random.default_rng(1)
    matrix = rng.random((1024, 1024), np.float32)
    signal = rng.random(2**21, np.float32).view(np.complex64)
    operations = {"product": lambda: matrix @ matrix, "fft": lambda: np.fft.fft(signal)}
    return np.__version__, lambda: None, {settings["name"]: operations[settings["name"]]}


report({"NumPy": prepare}, {})
