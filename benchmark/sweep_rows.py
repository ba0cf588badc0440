"""The peers' times for the cases of sweep.mjs: CuPy and PyTorch, or on a CPU NumPy and PyTorch.

A library has a function for each operation, which takes a case's operands and then its options by name.
"""

import json
from types import SimpleNamespace

import numpy as np
from noise import fractions, indices, noise
from timing import describe, finite, import_cupy, import_torch, repeat, settings

# A peer that takes this many microseconds for one call has lost the row, and more samples would only cost time.
HOPELESS = 50_000


def numpy_operations(xp, convolve):
    def softmax(x):
        powers = xp.exp(x - x.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def layer_norm(x, gain, bias):
        return (x - x.mean(-1, keepdims=True)) / xp.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain + bias

    def scatter_add(x, places, values):
        result = x.copy()
        xp.add.at(result, places, values)
        return result

    return {
        **SHARED,
        "max": lambda x, axis: x.max(axis),
        "softmax": softmax,
        "layerNorm": layer_norm,
        "sort": lambda x, axis: xp.sort(x, axis),
        "argSort": lambda x, axis: xp.argsort(x, axis, kind="stable"),
        "gather": lambda x, places, axis: x.take(places, axis),
        "scatterAdd": scatter_add,
        "bincount": lambda places, weights=None, *, length: xp.bincount(places, weights, length),
        "concat": lambda *parts, axis: xp.concatenate(parts, axis),
        "fft": xp.fft.fft,
        "rfft": xp.fft.rfft,
        "convolve": lambda x, kernel: convolve(x, kernel, mode="constant"),
    }


def torch_operations(torch):
    functional = torch.nn.functional
    flipped = {}

    def convolve(x, kernel):
        # PyTorch only correlates. A user would reverse the kernel once, so only the first call pays for that.
        if flipped.get("source") is not kernel:
            flipped.update(source=kernel, weights=kernel.flip(list(range(kernel.ndim)))[None, None])
        correlate = functional.conv1d if x.ndim == 1 else functional.conv2d
        return correlate(x[None, None], flipped["weights"], padding="same")

    return {
        **SHARED,
        "max": lambda x, axis: x.amax(axis),
        "softmax": lambda x: x.softmax(-1),
        "layerNorm": lambda x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias, 1e-5),
        "sort": lambda x, axis: x.sort(dim=axis).values,
        "argSort": lambda x, axis: x.argsort(dim=axis, stable=True),
        "gather": lambda x, places, axis: x.index_select(axis, places),
        "scatterAdd": lambda x, places, values: x.index_add(0, places, values),
        "bincount": lambda places, weights=None, *, length: torch.bincount(places, weights, length),
        "concat": lambda *parts, axis: torch.cat(parts, axis),
        "fft": torch.fft.fft,
        "rfft": torch.fft.rfft,
        "convolve": convolve,
    }


def set_row(x, values, row):
    x[row] = values
    return x


# The operations that all the libraries spell alike.
SHARED = {
    "multiplyAdd": lambda x, row, column: x * row + column,
    "addTransposed": lambda x, y: x.T + y,
    "sum": lambda x, axis=None: x.sum() if axis is None else x.sum(axis),
    "cumsum": lambda x, axis: x.cumsum(axis),
    "setRow": set_row,
    "matmul": lambda a, b: a @ b,
}


def numpy():
    def convolve(x, kernel, mode):
        from scipy import ndimage

        return ndimage.convolve(x, kernel, mode=mode)

    return SimpleNamespace(
        version=np.__version__,
        operations=numpy_operations(np, convolve),
        upload=np.array,
        download=np.asarray,
        finish=lambda: None,
        free=lambda: None,
    )


def cupy():
    cp = import_cupy()
    from cupyx.scipy import ndimage

    return SimpleNamespace(
        version=cp.__version__,
        operations=numpy_operations(cp, ndimage.convolve),
        upload=cp.asarray,
        download=cp.asnumpy,
        finish=cp.cuda.Stream.null.synchronize,
        free=cp.get_default_memory_pool().free_all_blocks,
    )


def pytorch():
    torch, device = import_torch()
    return SimpleNamespace(
        version=torch.__version__,
        operations=torch_operations(torch),
        upload=lambda host: torch.from_numpy(host).to(device, copy=True),
        download=lambda tensor: tensor.cpu().numpy(),
        finish=torch.cuda.synchronize if device == "cuda" else lambda: None,
        free=torch.cuda.empty_cache,
    )


def make_operand(operand, seed):
    shape = operand["shape"]
    if operand["type"] == "int32":
        return indices(shape, seed, operand["limit"])
    if operand["type"] == "complex64":
        return np.stack([noise(shape, seed), noise(shape, seed + 100)], -1).view(np.complex64).reshape(shape)
    return noise(shape, seed).astype(operand["type"], copy=False)


def probe(library, result):
    """Reads the elements that operations.mjs reads of our result."""
    flat = result.reshape(-1)
    places = np.append(fractions(np.arange(settings["probes"] - 1)) * len(flat), len(flat) - 1).astype(np.int64)
    chosen = library.download(flat[library.upload(places)])
    return finite(np.stack([chosen.real, chosen.imag], -1) if np.iscomplexobj(chosen) else chosen)


def run_case(library, case, host_operands):
    operation = library.operations[case["operation"]]
    operands = [library.upload(operand) for operand in host_operands]
    options = case["options"]

    def call():
        return operation(*operands, **options)

    probes = probe(library, call())
    samples = repeat(call, library.finish, settings["warmUp"], 1)
    if min(samples) < HOPELESS:
        samples = repeat(call, library.finish, settings["seconds"], settings["least"])
    return {"probes": probes, "samples": [round(sample, 1) for sample in samples]}


def main():
    columns = {}
    libraries = {}
    peers = {"NumPy": numpy, "PyTorch": pytorch} if settings["isCpu"] else {"CuPy": cupy, "PyTorch": pytorch}
    for name, prepare in peers.items():
        try:
            libraries[name] = prepare()
            columns[name] = {"version": libraries[name].version, "outcomes": {}}
        except Exception as error:
            columns[name] = {"absent": describe(error)}
    for case in settings["cases"] if libraries else []:
        operands = [make_operand(operand, index + 1) for index, operand in enumerate(case["operands"])]
        for name, library in libraries.items():
            try:
                library.free()
                outcome = run_case(library, case, operands)
            except Exception as error:
                outcome = {"error": describe(error)}
            columns[name]["outcomes"][case["name"]] = outcome
    print(json.dumps(columns))


main()
