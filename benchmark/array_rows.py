"""The PyOpenCL and CuPy columns of array.mjs, which runs this. Prints each sample's microseconds as JSON."""

import json
import sys
import time

import numpy as np

settings = json.loads(sys.argv[1])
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

    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    named = [device for device in devices if device.name.strip() == settings["device"]]
    if not named:
        raise LookupError(f"it sees no {settings['device']}")
    context = cl.Context(named[:1])
    queue = cl.CommandQueue(context)
    pool = MemoryPool(ImmediateAllocator(queue))
    x, y, keys = (cla.to_device(queue, data, allocator=pool) for data in host)
    sorter = RadixSort(context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    return cl.VERSION_TEXT, queue.finish, {
        "add": lambda: x + y,
        "expression": lambda: 2 * x + y * y - 1,
        "sum": lambda: cla.sum(x).get(),
        "dot": lambda: cla.dot(x, y).get(),
        "cumsum": lambda: cla.cumsum(keys),
        "sort": lambda: sorter(keys, key_bits=32, queue=queue, allocator=pool)[0][0],
    }


def cupy():
    import cupy as cp

    if cp.cuda.runtime.getDeviceProperties(0)["name"].decode() != settings["device"]:
        raise LookupError(f"it does not run on {settings['device']}")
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


def repeat(operation, finish, seconds, least):
    samples = []
    deadline = time.perf_counter() + seconds
    while len(samples) < least or time.perf_counter() < deadline:
        start = time.perf_counter()
        operation()
        finish()
        samples.append((time.perf_counter() - start) * 1e6)
    return samples


def measure(name, operation, finish, answer):
    result = operation()
    result = result.get() if hasattr(result, "get") else result
    # CuPy's rows with shapes are NumPy's own code, and would take NumPy longer than the whole benchmark.
    is_right = answer is None or (np.array_equal(result, answer) if answer.dtype == np.uint32 else np.allclose(result, answer, 1e-3, 1e-6))
    if not is_right:
        sys.exit(f"{name} gave a wrong result")
    repeat(operation, finish, settings["warmUp"], 1)
    return repeat(operation, finish, settings["seconds"], settings["least"])


answers = expected()
report = {}
for library, prepare in [("PyOpenCL", pyopencl), ("CuPy", cupy)]:
    try:
        version, finish, operations = prepare()
    except (ImportError, LookupError, RuntimeError) as error:
        report[library] = {"absent": str(error)}
        continue
    samples = {name: measure(f"{library} {name}", it, finish, answers.get(name)) for name, it in operations.items()}
    report[library] = {"version": version, "samples": samples}
print(json.dumps(report))
