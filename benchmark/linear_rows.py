"""The columns of linear.mjs for CuPy and CLBlast, or on a CPU for NumPy with SciPy."""

import ctypes

import numpy as np
from timing import import_cupy, opencl_queue, report, settings

side = settings["side"]


def linear_rows(xp, fft, ndimage):
    rng = xp.random.default_rng(1)
    area = side * side

    def draw(*shape):
        return rng.standard_normal(shape, dtype=xp.float32)

    def product(a, b):
        return lambda: a @ b

    def square(size, dtype=xp.float32):
        return product(draw(size, size).astype(dtype), draw(size, size).astype(dtype))

    def transform(shape, axes=(1,)):
        x = draw(shape[0], 2 * shape[1]).view(xp.complex64)
        return (lambda: fft.fft2(x)) if len(axes) == 2 else (lambda: fft.fft(x))

    picture, weights = draw(2 * side, 2 * side), draw(7, 7)
    return {
        "product": square(side),
        "less": square(side - 1),
        "more": square(side + 1),
        "small": square(side // 4),
        "thin": product(draw(64, 384), draw(area // 16, 384).T),
        "vector": product(picture, draw(2 * side)),
        # NumPy multiplies halves in a plain loop, which takes many seconds.
        **({} if xp is np else {"half": square(side, xp.float16)}),
        **{f"fft{length}": transform((area // 1024, length)) for length in (1024, 1000, 1009)},
        "fftLong": transform((1, area)),
        "fftPlane": transform((side, side), (0, 1)),
        "correlation": lambda: ndimage.correlate(picture, weights, mode="constant"),
    }


def numpy():
    import scipy.fft
    import scipy.ndimage

    return np.__version__, lambda: None, linear_rows(np, scipy.fft, scipy.ndimage)


def cupy():
    cp = import_cupy()
    from cupyx.scipy import ndimage

    return cp.__version__, cp.cuda.Stream.null.synchronize, linear_rows(cp, cp.fft, ndimage)


def clblast():
    import pyopencl.array as cla

    library, queue = ctypes.CDLL("libclblast.so.1"), opencl_queue()
    a, b, out = (cla.to_device(queue, np.random.default_rng(seed).random((side, side), np.float32)) for seed in range(3))
    size, start, handle = ctypes.c_size_t(side), ctypes.c_size_t(0), ctypes.c_void_p(queue.int_ptr)
    row_major, as_it_is = 101, 111

    def matrix(array):
        return ctypes.c_void_p(array.data.int_ptr), start, size

    def product():
        factors = ctypes.c_float(1), *matrix(a), *matrix(b), ctypes.c_float(0), *matrix(out)
        status = library.CLBlastSgemm(row_major, as_it_is, as_it_is, size, size, size, *factors, ctypes.byref(handle), None)
        assert status == 0, f"CLBlast failed with {status}"

    return "with its own tuning table", queue.finish, {"product": product}


report({"NumPy": numpy} if settings["isCpu"] else {"CuPy": cupy, "CLBlast": clblast}, {})
