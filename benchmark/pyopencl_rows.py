"""PyOpenCL's sample of each row. It takes the arguments of plain.c."""

import json
import os
import sys
import time

import numpy as np
import pyopencl as cl


def main(path: str, _platform: int, device: int, launches: int, trips: int, size: int) -> dict[str, float]:
    # Its own loader may list the platforms in another order.
    named = next(it for it in cl.get_platforms() if it.name == os.environ["BENCHMARK_PLATFORM"])
    context = cl.Context([named.get_devices()[device]])
    queue = cl.CommandQueue(context)
    with open(path, encoding="utf-8") as file:
        tick = cl.Kernel(cl.Program(context, file.read()).build(), "tick")
    tick.set_scalar_arg_dtypes([np.uint32, None, None, None])
    result = np.zeros(64, np.uint32)
    a, b, total = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result) for _ in range(3))

    def time_launches(count: int, reads: bool) -> float:
        before, start = int(result[63]), time.perf_counter()
        for i in range(count):
            tick(queue, (64,), None, i, a, b, total)
            if reads or i == count - 1:
                cl.enqueue_copy(queue, result, total)
        seconds = time.perf_counter() - start
        assert result[63] == (before + count * (count - 1) // 2) % 2**32
        return seconds / count * 1e6

    rows = {"launch": [time_launches(launches, False) for _ in range(2)][-1]}
    rows["blocking"] = [time_launches(trips, True) for _ in range(2)][-1]
    large = cl.Buffer(context, cl.mem_flags.READ_WRITE, size)
    source, into = np.empty(size, np.uint8), np.empty(size, np.uint8)
    for value in range(1, 4):
        source.fill(value)
        into.fill(0)
        for row, ends in (("write", (large, source)), ("read", (into, large))):
            start = time.perf_counter()
            cl.enqueue_copy(queue, *ends)
            queue.finish()
            rows[row] = size / 1e9 / (time.perf_counter() - start)
        assert np.array_equal(source, into)
    return rows


print(json.dumps(main(sys.argv[1], *map(int, sys.argv[2:]))))
