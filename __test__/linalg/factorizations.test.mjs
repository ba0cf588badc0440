// The factorizations of hard matrices, on each of the ways by which a size and a device choose their kernels.

import { test } from 'node:test'
import { scope } from 'opencl-napi'
import { Complex64 } from 'opencl-napi/array'
import { contextWith, isSimulated, profileOf, SHAPES } from '../array/support.mjs'
import { context, isOnHost } from '../support/index.mjs'
import { checkSolver, SOLVER_NAMES, takesRectangles } from './residuals.mjs'
import { ALL_TYPES, isThorough, needsLongLoops } from './support.mjs'

const SEED = Number(process.env.LINALG_SEED ?? 1)

function testSolvers(label, own, types, sizes, kinds) {
  for (const name of SOLVER_NAMES) {
    test(`${name} leaves small residuals: ${label}`, needsLongLoops, async () => {
      for (const Type of types) {
        for (const size of sizes.filter((it) => it.length === 1 || takesRectangles(name)))
          await scope(() => checkSolver(own, name, Type, size, { kinds, seed: SEED }))
      }
    })
  }
}

if (isThorough) {
  const sizes = [[1], [2], [3], [16], [17], [33], [65], [5, 1], [2, 7], [90, 34], [20, 70], [600, 3]]
  testSolvers('every type and size', context, ALL_TYPES, sizes)
  const large = isOnHost ? [[130]] : [[131], [290], [1100, 40]]
  for (const { name, context: own } of SHAPES.filter((it) => it.context === context || !profileOf(it.context).isSerial))
    testSolvers(`one large matrix, ${name}`, own, [Float32Array, ALL_TYPES.at(-1)], large, /^dense/)
} else if (isSimulated) {
  // Little local memory makes small blocks, so that a size which can be simulated has several.
  testSolvers('small matrices', context, [Complex64], [[3]], /dense|half|ones/)
  testSolvers('several blocks', contextWith({ localBytes: 3072 }), [Float32Array], [[35]], /three repeated/)
} else {
  testSolvers('small matrices', context, [ALL_TYPES.at(-1)], [[5]])
  testSolvers('several blocks', contextWith({ localBytes: 3072 }), [Float32Array], [[43]])
}
