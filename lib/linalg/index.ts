// opencl-napi/linalg

export { eigh } from './eigenvalues'
export { cholesky, det, inv, lu, matrixPower, slogdet, solve, solveTriangular } from './elimination'
export { cg } from './iterative/cg'
export { gmres } from './iterative/gmres'
export type { GmresOptions, IterationOptions, Operator, Solution } from './iterative/types'
export { lstsq, matrixNorm, matrixRank, pinv } from './least-squares'
export { qr } from './qr'
export { svd } from './singular-values'
export { SparseMatrix } from './sparse/matrix'
export type { CompressedRows, Entries, LoadOptions } from './sparse/types'
export type { CheckOption, FloatsOf, NormOrder, SolvedAs, ToleranceOption } from './types'
