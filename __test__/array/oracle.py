"""NumPy's side of numpy.test.mjs. Reads chains of steps as JSON, and saves each chain's input and result as .npy."""

import json
import sys

import numpy as np

np.seterr(all="ignore")
folder, chains = sys.argv[1], json.load(sys.stdin)


def sample(dtype, shape, seed):
    """Small whole numbers, so that floats stay exact in any order of additions."""
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


def selector(part):
    return slice(*(part + [None] * 3)[:3]) if isinstance(part, list) else part


def axes(axis):
    return None if axis == "all" else tuple(axis) if isinstance(axis, list) else axis


def total(name):
    def reduce(x, axis, keep):
        wide = np.float64 if x.dtype.kind == "f" else None
        return getattr(np, name)(x, axes(axis), dtype=wide, keepdims=keep).astype(x.dtype if wide else x.dtype.kind + "8")

    return reduce


def top(x, k, axis, largest):
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.take(np.argsort(-ranks if largest else ranks, axis, kind="stable"), range(k), axis)


def scatter(x, indices, value, combine):
    out = x.copy().reshape(-1)
    values = ((np.arange(len(indices)) + value) % 7).astype(x.dtype)
    if combine:
        {"add": np.add, "min": np.minimum, "max": np.maximum}[combine].at(out, indices, values)
    else:
        for index, item in zip(indices, values):
            out[index] = item
    return out.reshape(x.shape)


def replace(x, selectors, value):
    out = x.copy()
    out[tuple(map(selector, selectors))] = value
    return out


def other(x, shape):
    return (np.arange(int(np.prod(shape))) % 5).reshape(shape).astype(x.dtype)


STEPS = {
    "reshape": np.reshape,
    "transpose": np.transpose,
    "broadcastTo": np.broadcast_to,
    "expandDims": np.expand_dims,
    "squeeze": np.squeeze,
    "flip": np.flip,
    "pick": lambda x, *selectors: x[tuple(map(selector, selectors))],
    "pad": lambda x, widths, mode: np.pad(x, widths, mode, **({"constant_values": 3} if mode == "constant" else {})),
    "roll": np.roll,
    "with": replace,
    "gather": lambda x, indices, axis: np.take(x, np.array(indices, int), axis),
    "scatter": scatter,
    "concat": lambda x, axis: np.concatenate([x, np.flip(x), x], axis),
    "stack": lambda x, axis: np.stack([x, np.flip(x)], axis),
    "add": lambda x, shape: x + other(x, shape),
    "sub": lambda x, shape: x - other(x, shape),
    "fmax": lambda x, shape: np.maximum(x, other(x, shape)),
    "gt": lambda x, shape: (x > other(x, shape)).astype("u1"),
    "where": lambda x, shape: np.where(other(x, shape), x, x.dtype.type(2)),
    "double": lambda x: x + x,
    "abs": np.abs,
    "mirror": lambda x: x - np.flip(x),
    "astype": lambda x, dtype: x.astype(dtype) if dtype[0] == "f" or x.dtype.kind != "f" else x.astype("i8").astype(dtype),
    "sum": total("sum"),
    "min": lambda x, axis, keep: np.min(x, axes(axis), keepdims=keep),
    "max": lambda x, axis, keep: np.max(x, axes(axis), keepdims=keep),
    "any": lambda x, axis, keep: np.any(x, axes(axis), keepdims=keep).astype("u1"),
    "all": lambda x, axis, keep: np.all(x, axes(axis), keepdims=keep).astype("u1"),
    "argMin": lambda x, axis, keep: np.argmin(x, axis, keepdims=keep).astype("u4"),
    "argMax": lambda x, axis, keep: np.argmax(x, axis, keepdims=keep).astype("u4"),
    "cumsum": lambda x, axis: np.cumsum(x, axis, dtype="f8" if x.dtype.kind == "f" else x.dtype).astype(x.dtype),
    "toSorted": np.sort,
    "argSort": lambda x, axis: np.argsort(x, axis, kind="stable").astype("u4"),
    "topK": lambda x, *args: top(x, *args).astype("u4"),
    # These end a chain, since their results are not exact.
    "mean": lambda x, axis, keep: np.mean(x.astype("f8"), axes(axis), keepdims=keep),
    "std": lambda x, axis, keep: np.std(x.astype("f8"), axes(axis), keepdims=keep),
    "quantile": lambda x, axis, keep: np.quantile(x.astype("f8"), 0.3, axes(axis), keepdims=keep),
}

for number, chain in enumerate(chains):
    x = sample(chain["dtype"], chain["shape"], number)
    # The inputs take each form that a file may have.
    saved = x.astype(x.dtype.newbyteorder(">") if number % 2 else x.dtype, order="F" if number % 3 else "C")
    with open(f"{folder}/{number}-input.npy", "wb") as file:
        np.lib.format.write_array(file, saved, version=(1 + number // 2 % 3, 0))
    for name, *args in chain["steps"]:
        x = np.asarray(STEPS[name](x, *args))
    np.save(f"{folder}/{number}-result.npy", x.astype("f4") if x.dtype == "f8" and "--no-doubles" in sys.argv else x)
