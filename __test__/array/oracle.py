"""NumPy's side of numpy.test.mjs. Reads chains of steps as JSON.

`oracle.py draw FOLDER` saves the operands of each chain. `oracle.py judge FOLDER` checks each step's result against what
NumPy makes of the step's own input, with floats as doubles and integers unbounded, and prints what is wrong.
"""

import bisect
import json
import math
import operator
import os
import sys
import warnings

import numpy as np

np.seterr(all="ignore")
warnings.simplefilter("ignore")
command, folder, chains = sys.argv[1], sys.argv[2], json.load(sys.stdin)

WHOLES = [sign * (2**bits + near) for bits in (7, 8, 11, 15, 16, 24, 31, 32, 53, 63) for near in (-1, 0, 1) for sign in (1, -1)]
FRACTIONS = [-0.0, 0.1, -0.5, 2.5, 6e-8, 1e-20, 1e-40, -1e-45, 5e-324, 65504, 1e12, -1e12, 3e38, -3e38, 1e300, -1e300]
SPECIALS = [math.inf, -math.inf, math.nan]


class Refused(Exception):
    """The step must throw the error that this names."""


def stored(values, dtype):
    """As a typed array stores them."""
    values, dtype = np.asarray(values), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(values != 0, bool)
    if dtype.kind == "f":
        return (values.astype("f8") if values.dtype == object else values).astype(dtype)
    wrapped = [int(it) % 2**64 if math.isfinite(it) else 0 for it in values.ravel().tolist()]
    return np.array(wrapped, "u8").reshape(values.shape).astype(dtype)


def sample(dtype, shape, seed):
    """Small whole numbers, among which a few or most are hard values. Half of the arrays of floats are finite."""
    rng = np.random.default_rng(seed)
    hard = WHOLES + (FRACTIONS * 3 + SPECIALS * 4 if dtype[0] == "f" else [])
    hard = stored(np.array(hard, object), dtype)
    hard = hard[np.isfinite(hard)] if rng.random() < 0.5 else hard
    small = rng.integers(0, 2, shape) if dtype == "b1" else rng.integers(-9, 10, shape)
    return np.where(rng.random(shape) < rng.choice([0.02, 0.3, 0.9]), rng.choice(hard, shape), stored(small, dtype))


def exact(x):
    """Python's own numbers, which compare exactly and never wrap."""
    x = np.asarray(x)
    return (x.astype("u1") if x.dtype == bool else x).astype(object)


def each(function, *operands):
    return np.asarray(np.frompyfunc(function, len(operands), 1)(*map(exact, operands)), object)


def promoted(x, other):
    """The rules of docs/array.md. They differ from NumPy's in that no integer makes a float wider."""
    if not isinstance(other, np.ndarray):
        return x.dtype if x.dtype != bool else np.dtype("i4" if float(other).is_integer() else "f4")
    floats = [it.dtype for it in (x, other) if it.dtype.kind == "f"]
    dtype = np.result_type(*(floats or [x.dtype, other.dtype]))
    if dtype.kind == "f" and not floats:
        raise Refused("TypeError")
    return dtype


def numeric(dtype):
    return np.dtype("i4") if dtype == bool else dtype


def check_scalar(other, dtype):
    if isinstance(other, np.ndarray) or dtype.kind == "f":
        return
    limits = np.iinfo(dtype)
    if not (float(other).is_integer() and limits.min <= other <= limits.max and abs(other) < 2**53):
        raise Refused("RangeError")


def near(values, dtype, slack=0):
    """Floats that are right to two units in the last place, and `slack` more."""
    values, limits = np.asarray(values, "f8"), np.finfo(dtype)
    return values.astype(dtype), 2 * float(limits.eps) * np.abs(values) + float(limits.smallest_subnormal) + slack


def doubles(x):
    return np.asarray(x).astype("f8")


def truncated(a, b):
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def arithmetic(of_floats, of_integers):
    def step(x, other):
        dtype = numeric(promoted(x, other))
        check_scalar(other, dtype)
        if dtype.kind == "f":
            return near(of_floats(doubles(x), doubles(other)), dtype)
        return stored(each(of_integers, x, other if isinstance(other, np.ndarray) else int(other)), dtype)

    return step


def divide(x, other):
    dtype = promoted(x, other) if isinstance(other, np.ndarray) else x.dtype
    return near(doubles(x) / doubles(other), dtype if dtype.kind == "f" else "f4" if dtype.itemsize < 4 else "f8")


def divide_and_truncate(x, other):
    """The quotient of floats is rounded before it is truncated, which may carry it to the next whole number."""
    result = arithmetic(lambda a, b: np.trunc(a / b), truncated)(x, other)
    if not isinstance(result, tuple):
        return result
    quotient = doubles(x) / doubles(other)
    return result[0], result[1] + np.nan_to_num(np.abs(np.trunc(quotient * (1 + 2**-22)) - np.trunc(quotient)))


def bounded(of_floats, of_integers, is_idle):
    def step(x, other):
        dtype = numeric(promoted(x, other))
        if dtype.kind != "f" and not isinstance(other, np.ndarray) and is_idle(other, np.iinfo(dtype)):
            return x.astype(dtype)
        return arithmetic(of_floats, of_integers)(x, other)

    return step


def where(x, mask, other):
    dtype = promoted(x, other)
    check_scalar(other, dtype)
    other = other.astype(dtype) if isinstance(other, np.ndarray) else stored(other, dtype)
    return np.where(mask != 0, x.astype(dtype), other)


def selector(part):
    return slice(*(part + [None] * 3)[:3]) if isinstance(part, list) else part


def axes(axis):
    return None if axis == "all" else tuple(axis) if isinstance(axis, list) else axis


def long_type(dtype):
    return "i8" if dtype.kind == "i" else "u8"


def sum_of(terms, dtype, add):
    """Floats are added as doubles at least. `add` gives the sums or the running sums."""
    if np.dtype(dtype).kind != "f":
        return stored(add(terms), dtype)
    terms = doubles(terms)
    return near(add(terms.astype(np.longdouble)), dtype, 2**-44 * add(np.where(np.isfinite(terms), np.abs(terms), 0)))


def total(x, axis, keep):
    dtype = x.dtype if x.dtype.kind == "f" else long_type(x.dtype)
    return sum_of(exact(x), dtype, lambda it: np.sum(it, axes(axis), keepdims=keep))


def dot(x, other, axis, keep):
    dtype = promoted(x, other)
    terms = doubles(x) * doubles(other) if dtype.kind == "f" else each(operator.mul, x, other)
    return sum_of(terms, dtype if dtype.kind == "f" else long_type(dtype), lambda it: np.sum(it, axes(axis), keepdims=keep))


def cumsum(x, axis):
    is_narrow = x.dtype.kind != "f" and x.dtype.itemsize < 4
    dtype = ("u4" if x.dtype.kind == "u" else "i4") if is_narrow else x.dtype
    return sum_of(exact(x), dtype, lambda it: np.cumsum(it, axis))


def product(x, axis, keep):
    if x.dtype.kind != "f":
        return np.prod(x.astype(long_type(x.dtype)), axes(axis), keepdims=keep)
    # With the exponents apart, no partial product overflows.
    fractions, exponents = np.frexp(doubles(x))
    logarithm = np.sum(np.log2(np.abs(fractions).astype(np.longdouble)) + exponents, axes(axis), keepdims=keep)
    result = doubles(np.exp2(logarithm) * np.prod(np.copysign(1, fractions), axes(axis), keepdims=keep))
    return near(result, x.dtype, 1e-11 * np.abs(result))


def statistic(function):
    def step(x, axis, keep):
        size = np.max(np.where(np.isfinite(doubles(x)), np.abs(doubles(x)), 0), axes(axis), keepdims=keep)
        return near(function(doubles(x), axes(axis), keepdims=keep), x.dtype if x.dtype.kind == "f" else "f8", 2**-44 * size)

    return step


def quantile(x, axis, keepdims):
    """NumPy gives NaN beside an infinity, where the limit is that infinity."""
    low, high, result = (np.quantile(x, 0.3, axis, keepdims=keepdims, method=it) for it in ("lower", "higher", "linear"))
    share = np.quantile(np.arange(x.size // np.size(low)), 0.3) % 1
    return np.where(low == high, low, np.where(np.isfinite(high - low), result, low * (1 - share) + high * share))


def ranks(x):
    """By the order of a typed array's `sort`: -0 before 0, and NaN last."""
    places = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return 2 * places + ((x == 0) & ~np.signbit(x))


def first_extreme(sign):
    def step(x, axis, keep):
        return np.argmin(np.where(x != x, -np.inf, sign * ranks(x)), axis, keepdims=keep).astype("u4")

    return step


def search(x, wanted, side):
    key = lambda it: (it != it, 0 if it != it else it)
    keys = sorted(map(key, exact(x).ravel()))
    find = bisect.bisect_left if side == "left" else bisect.bisect_right
    return each(lambda it: find(keys, key(it)), wanted).astype("u4")


def scatter(x, indices, value, combine):
    dtype = numeric(x.dtype) if combine == "add" else x.dtype
    values = ((np.arange(len(indices)) + value) % 7).astype(x.dtype)
    out = x.astype("f8" if dtype.kind == "f" else dtype).flatten()
    if combine:
        {"add": np.add, "min": np.minimum, "max": np.maximum}[combine].at(out, indices, values)
    else:
        for index, item in zip(indices, values):
            out[index] = item
    out = out.reshape(x.shape)
    return near(out, dtype, np.finfo(dtype).eps * 500) if dtype.kind == "f" and combine == "add" else out.astype(dtype)


def replace(x, selectors, value):
    out = x.copy()
    out[tuple(map(selector, selectors))] = value
    return out


STEPS = {
    "reshape": np.reshape,
    "transpose": np.transpose,
    "broadcastTo": np.broadcast_to,
    "expandDims": np.expand_dims,
    "squeeze": np.squeeze,
    "flip": np.flip,
    "pick": lambda x, *selectors: x[tuple(map(selector, selectors))],
    "pad": lambda x, widths, mode: np.pad(x, widths, mode, **({"constant_values": 1} if mode == "constant" else {})),
    "roll": np.roll,
    "with": replace,
    "gather": lambda x, indices, axis: np.take(x, np.array(indices, int), axis),
    "scatter": scatter,
    "concat": lambda x, axis: np.concatenate([x, np.flip(x), x], axis),
    "stack": lambda x, axis: np.stack([x, np.flip(x)], axis),
    "add": arithmetic(np.add, operator.add),
    "sub": arithmetic(np.subtract, operator.sub),
    "mul": arithmetic(np.multiply, operator.mul),
    "div": divide,
    "truncDiv": divide_and_truncate,
    "floorDiv": arithmetic(np.floor_divide, lambda a, b: a // b if b else 0),
    "fmod": arithmetic(np.fmod, lambda a, b: a - b * truncated(a, b) if b else 0),
    "fmin": bounded(np.fmin, min, lambda bound, limits: not bound < limits.max),
    "fmax": bounded(np.fmax, max, lambda bound, limits: not bound > limits.min),
    **{
        name: lambda x, other, name=name: each(getattr(operator, name), x, other).astype(bool)
        for name in ("lt", "le", "gt", "ge", "eq", "ne")
    },
    "and": np.logical_and,
    "or": np.logical_or,
    "where": where,
    "double": lambda x: STEPS["add"](x, x),
    "mirror": lambda x: STEPS["sub"](x, np.asarray(np.flip(x))),
    "abs": lambda x: np.abs(x.astype(numeric(x.dtype))).astype(x.dtype),
    "astype": stored,
    "sum": total,
    "dot": dot,
    "prod": product,
    "min": lambda x, axis, keep: np.min(x, axes(axis), keepdims=keep),
    "max": lambda x, axis, keep: np.max(x, axes(axis), keepdims=keep),
    "any": lambda x, axis, keep: np.any(x, axes(axis), keepdims=keep),
    "all": lambda x, axis, keep: np.all(x, axes(axis), keepdims=keep),
    "argMin": first_extreme(1),
    "argMax": first_extreme(-1),
    "cumsum": cumsum,
    "toSorted": np.sort,
    "argSort": lambda x, axis: np.argsort(ranks(x), axis, kind="stable").astype("u4"),
    "topK": lambda x, k, axis, largest: np.take(
        np.argsort(-ranks(x) if largest else ranks(x), axis, kind="stable"), range(k), axis
    ).astype("u4"),
    "searchSorted": search,
    "mean": statistic(np.mean),
    "std": statistic(np.std),
    "quantile": statistic(quantile),
}


def argument(given):
    if not isinstance(given, dict):
        return given
    return float(given["scalar"]) if "scalar" in given else sample(given["dtype"], given["shape"], given["seed"])


def draw(chain):
    operands = [chain["input"], *(it for step in chain["steps"] for it in step if isinstance(it, dict) and "seed" in it)]
    for operand in operands:
        x, seed = argument(operand), operand["seed"]
        # The operands take each form that a file may have.
        saved = x.astype(x.dtype.newbyteorder(">") if seed % 2 else x.dtype, order="F" if seed % 3 else "C")
        with open(f"{folder}/{seed}.npy", "wb") as file:
            np.lib.format.write_array(file, saved, version=(1 + seed // 2 % 3, 0))


def complaint(x, step, path, error):
    """What is wrong with a step, whose result is at `path` unless it threw `error`."""
    try:
        expected = STEPS[step[0]](x, *map(argument, step[1:]))
    except Refused as refusal:
        return None if error and error.startswith(str(refusal)) else f"expected a {refusal}, got {error}"
    if error:
        return error
    expected, slack = expected if isinstance(expected, tuple) else (np.asarray(expected), None)
    actual = np.load(path)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"got {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    is_right = (actual == expected) | ((actual != actual) & (expected != expected))
    if slack is not None:
        is_right |= np.isfinite(expected) & (np.abs(doubles(actual) - doubles(expected)) <= slack)
    wrong = np.flatnonzero(~is_right)
    return f"of {x.dtype}, [{wrong[0]}] is {actual.flat[wrong[0]]}, not {expected.flat[wrong[0]]}" if wrong.size else None


def judge(chain):
    x = argument(chain["input"])
    for index, step in enumerate(chain["steps"]):
        path = f"{folder}/{chain['input']['seed']}-{index}.npy"
        error = None if os.path.exists(path) else chain["error"]
        problem = complaint(x, step, path, error)
        if problem:
            print(f"chain {chain['seed']}, step {index}, {json.dumps(step)[:200]}: {problem}")
        if problem or error:
            return
        x = np.load(path)


for chain in chains:
    {"draw": draw, "judge": judge}[command](chain)
