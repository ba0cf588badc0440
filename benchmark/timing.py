"""How the Python columns are timed, as timing.mjs times ours. The one argument of a script is its settings, as JSON."""

import json
import sys
import time

import numpy as np

settings = json.loads(sys.argv[1])


def opencl_queue():
    import pyopencl as cl

    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    named = [device for device in devices if device.name.strip() == settings["device"]]
    if not named:
        raise LookupError(f"it sees no {settings['device']}")
    return cl.CommandQueue(cl.Context(named[:1]))


def import_cupy():
    import cupy

    if cupy.cuda.runtime.getDeviceProperties(0)["name"].decode() != settings["device"]:
        raise LookupError(f"it does not run on {settings['device']}")
    return cupy


def import_torch():
    """PyTorch, set to compute in full float32, and its name for the device that we run on."""
    import torch

    if settings["isCpu"]:
        return torch, "cpu"
    if not torch.cuda.is_available() or torch.cuda.get_device_name(0) != settings["device"]:
        raise LookupError(f"it does not run on {settings['device']}")
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    return torch, "cuda"


def describe(error):
    """An exception in one short line, for a cell of a table."""
    return f"{type(error).__name__}: {error}".splitlines()[0][:160]


def finite(values):
    """A flat list for JSON, which has no NaN or infinity: None stands for them."""
    return [value if np.isfinite(value) else None for value in np.asarray(values, np.float64).ravel().tolist()]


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
    if answer is not None:
        result = result.get() if hasattr(result, "get") else result
        if not (np.array_equal(result, answer) if answer.dtype == np.uint32 else np.allclose(result, answer, 1e-3, 1e-6)):
            sys.exit(f"{name} gave a wrong result")
    repeat(operation, finish, settings["warmUp"], 1)
    return repeat(operation, finish, settings["seconds"], settings["least"])


def report(libraries, answers):
    """Prints each sample's microseconds as JSON. A library's function gives its version, its wait and its operations."""
    columns = {}
    for library, prepare in libraries.items():
        try:
            version, finish, operations = prepare()
        except (ImportError, LookupError, OSError, RuntimeError) as error:
            columns[library] = {"absent": str(error)}
            continue
        samples = {name: measure(f"{library} {name}", it, finish, answers.get(name)) for name, it in operations.items()}
        columns[library] = {"version": version, "samples": samples}
    print(json.dumps(columns))
