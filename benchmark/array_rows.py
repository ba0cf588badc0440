"""The PyOpenCL and CuPy columns of array.mjs, which runs this."""

import numpy as np
from timing import import_cupy, opencl_queue, report, settings

length = settings["length"]

rng = np.random.default_rng(1)
host = [rng.random(length, dtype=np.float32), rng.random(length, dtype=np.float32)]
host.append(rng.integers(0, 2**32, length, dtype=np.uint32))


def shape_rows(xp, flat):
    """The rows of shape-rows.mjs, as a user of NumPy or CuPy would write them."""
    side = int(length**0.5)
    x, thin, rows, v, u = flat.reshape(side, side), flat.reshape(-1, 4), flat.reshape(64, -1), flat[:side], flat[:1024]
    points, centres = flat[: length // 4].reshape(-1, 16), flat[: 64 * 16].reshape(64, 16)

    def softmax():
        powers = xp.exp(x - x.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    return {
        "transpose": lambda: xp.ascontiguousarray(x.T),
        "broadcast": lambda: x * v + v[:, None],
        "down": lambda: x.sum(axis=0),
        "across": lambda: x.sum(axis=1),
        "thinDown": lambda: thin.sum(axis=0),
        "thinAcross": lambda: thin.sum(axis=1),
        "softmax": softmax,
        "nearest": lambda: ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1),
        "top": lambda: xp.sort(xp.partition(rows, -10, axis=1)[:, -10:], axis=1)[:, ::-1],
        "small": lambda: u * 2 + u,
    }


def expected():
    """The rows with shapes have no answers: CuPy runs NumPy's own code, which would take NumPy longer than all the rest."""
    x, y, keys = host
    return {
        "add": x + y,
        "expression": 2 * x + y * y - 1,
        "sum": x.sum(dtype=np.float64),
        "dot": (x * y).sum(dtype=np.float64),
        "cumsum": keys.cumsum(dtype=np.uint32),
        "sort": np.sort(keys),
    }


def pyopencl():
    import pyopencl as cl
    import pyopencl.array as cla
    from pyopencl.algorithm import RadixSort
    from pyopencl.tools import ImmediateAllocator, MemoryPool

    queue = opencl_queue()
    pool = MemoryPool(ImmediateAllocator(queue))
    x, y, keys = (cla.to_device(queue, data, allocator=pool) for data in host)
    sorter = RadixSort(queue.context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    return cl.VERSION_TEXT, queue.finish, {
        "add": lambda: x + y,
        "expression": lambda: 2 * x + y * y - 1,
        "sum": lambda: cla.sum(x).get(),
        "dot": lambda: cla.dot(x, y).get(),
        "cumsum": lambda: cla.cumsum(keys),
        "sort": lambda: sorter(keys, key_bits=32, queue=queue, allocator=pool)[0][0],
    }


def cupy():
    cp = import_cupy()
    x, y, keys = (cp.asarray(data) for data in host)
    return cp.__version__, cp.cuda.Stream.null.synchronize, {
        **shape_rows(cp, x),
        "add": lambda: x + y,
        "expression": lambda: 2 * x + y * y - 1,
        "sum": lambda: x.sum().get(),
        "dot": lambda: cp.dot(x, y).get(),
        "cumsum": lambda: cp.cumsum(keys, dtype=cp.uint32),
        "sort": lambda: cp.sort(keys),
    }


report({"PyOpenCL": pyopencl, "CuPy": cupy}, expected())
