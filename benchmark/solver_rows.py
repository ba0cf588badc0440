"""The columns of solvers.mjs for CuPy and PyTorch, or on a CPU for NumPy with SciPy."""

import numpy as np
import scipy.sparse
from timing import import_cupy, import_torch, report, settings

side = settings["side"]
area = side * side
rng = np.random.default_rng(1)


def draw(*shape):
    return rng.standard_normal(shape, dtype=np.float32)


def hermitian(*shape):
    half = draw(*shape)
    return half + half.swapaxes(-1, -2)


def laplacian(width):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (width, width))
    return scipy.sparse.kronsum(line, line, "csr").astype(np.float32)


def uneven(rows):
    starts = (16 * rows * (np.arange(rows + 1) / rows) ** 0.25).astype(np.int32)
    return scipy.sparse.csr_matrix((draw(16 * rows), rng.integers(0, rows, 16 * rows, np.int32), starts), (rows, rows))


def solver_rows(linalg, dense, sparse, layer=None):
    """`dense` and `sparse` take NumPy's and SciPy's arrays to the library."""

    def of(function, *arrays):
        own = [dense(array) for array in arrays]
        return lambda: function(*own)

    def solving(*shape, dtype=np.float32):
        return of(linalg.solve, draw(*shape).astype(dtype), draw(*shape[:-1], 1).astype(dtype))

    def decomposing(*shape):
        return of(lambda a: linalg.svd(a, full_matrices=False), draw(*shape))

    def multiplying(matrix):
        own = sparse(matrix)
        return of(lambda x: own @ x, draw(matrix.shape[1]))

    makers = {
        "solveSmall": lambda: solving(side // 8, side // 8),
        "solve": lambda: solving(side, side),
        "solveDoubles": lambda: solving(side, side, dtype=np.float64),
        "cholesky": lambda: of(linalg.cholesky, hermitian(side, side) + side * np.eye(side, dtype=np.float32)),
        "qr": lambda: of(linalg.qr, draw(side // 2, side // 2)),
        "qrTall": lambda: of(linalg.qr, draw(area // 64, 64)),
        "eigh": lambda: of(linalg.eigh, hermitian(side // 4, side // 4)),
        "svd": lambda: decomposing(side // 4, side // 4),
        "svdTall": lambda: decomposing(area // 256, side // 16),
        "solveBatch": lambda: solving(area // 64, 4, 4),
        "invBatch": lambda: of(linalg.inv, draw(area // 1024, 32, 32)),
        "eighBatch": lambda: of(linalg.eigh, hermitian(area // 1024, 3, 3)),
        "svdBatch": lambda: decomposing(area // 1024, 3, 3),
        "laplacian": lambda: multiplying(laplacian(side // 2)),
        "uneven": lambda: multiplying(uneven(area // 8)),
        **({"layer": lambda: of(layer, draw(side // 128, 64, 56, 56), draw(64, 64, 3, 3))} if layer else {}),
    }
    return {name: make() for name, make in makers.items() if name in settings["rows"]}


def numpy():
    return np.__version__, lambda: None, solver_rows(np.linalg, np.asarray, lambda matrix: matrix)


def cupy():
    cp = import_cupy()
    from cupyx.scipy.sparse import csr_matrix

    return cp.__version__, cp.cuda.Stream.null.synchronize, solver_rows(cp.linalg, cp.asarray, csr_matrix)


def pytorch():
    torch, place = import_torch()

    def dense(array):
        return torch.from_numpy(array).to(place)

    def sparse(matrix):
        return torch.sparse_csr_tensor(*map(dense, (matrix.indptr, matrix.indices, matrix.data)), matrix.shape)

    def layer(images, weights):
        return torch.nn.functional.conv2d(images, weights, padding=1)

    return torch.__version__, torch.cuda.synchronize, solver_rows(torch.linalg, dense, sparse, layer)


report({"NumPy": numpy} if settings["isCpu"] else {"CuPy": cupy, "PyTorch": pytorch}, {})
