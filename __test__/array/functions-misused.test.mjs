// What the functions of NumPy's refuse, and how they say so.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray as D } from 'opencl-napi/array'
import { context } from '../support/index.mjs'

const vector = D.from(context, [1, 2, 3])
const matrix = D.zeros(context, Float32Array, [2, 3])
const random = (Type, options) => D.random(context, Type, 3, options)

test('a mistake is an error that names the method and the cause', async () => {
  const mistakes = [
    [() => D.arange(context, Int32Array, 0, 1, 0.5), /^RangeError: arange needs whole numbers/],
    [() => D.arange(context, Uint8Array, 257), /^RangeError: arange needs a whole number from 0 to 255/],
    [() => D.arange(context, Float32Array, 0, 1, 0), /^RangeError: arange cannot have a step of 0/],
    [() => D.arange(context, Float32Array, 0, 1, 1e-300), /^RangeError: arange: .* at most 2147483648 elements/],
    [() => D.zerosLike([1]), /^TypeError: zerosLike needs a DeviceArray/],
    [() => D.meshgrid([vector], { indexing: 'yx' }), /^TypeError: meshgrid: indexing/],
    [() => D.fftFreq(context, 0), /^RangeError: fftFreq: the length/],
    [() => D.diag(matrix), /^RangeError: diag needs one axis/],
    [() => random(Int8Array, { min: 3, max: 3 }), /^RangeError: random: max is left out/],
    [() => random(Int8Array, { max: 129 }), /^RangeError: random: max needs a whole number from -128 to 128/],
    [() => random(Float32Array, { max: Number.NaN }), /^RangeError: random: the range/],
    [() => random(Float32Array, { min: 1 + 1e-9, max: 1 + 2e-9 }), /^RangeError: random: the range/],
    [() => random(Float32Array, { max: 2, distribution: 'normal' }), /^TypeError: random: min and max/],
    [() => vector.mT, /^RangeError: mT needs at least two axes/],
    [() => vector.split(2), /^RangeError: split: 3 elements do not make 2 equal parts/],
    [() => vector.broadcastTo([2 ** 21, 3]).unstack(), /^RangeError: unstack makes at most/],
    [() => vector.tile(2 ** 30), /^RangeError: tile: .* at most 2147483648 elements/],
    [() => vector.repeat([1, 2]), /^RangeError: repeat needs a count for each of 3/],
    [() => vector.repeat(-1), /^RangeError: repeat: the count/],
    [() => vector.windows(4), /^RangeError: windows: a size of 4 does not fit axis 0/],
    [() => matrix.takeAlong([0]), /^RangeError: takeAlong: indices of the shape \[1\] do not fit/],
    [
      () => vector.takeAlong(D.from(context, Int32Array.of(0, 3))).toArray(),
      /^RangeError: takeAlong: index 3 at position 1/,
    ],
    [() => matrix.expandDims(0).trace(), /^RangeError: trace .* needs the axes/],
    [() => vector.isClose(matrix.T), /^RangeError: isClose: shapes \[3\] and \[3, 2\]/],
    [() => vector.interp([0, 1], [0]), /^RangeError: interp needs as many ys as xs/],
    [() => vector.sum({ skipNaN: 1 }), /^TypeError: sum: skipNaN/],
    [() => vector.any({ skipNaN: true }), /^TypeError: any/],
    [() => vector.quantile([0.5, 2]), /^RangeError: quantile needs a number from 0 to 1, got 2/],
    [() => vector.norm({ order: 'fro' }), /^TypeError: norm: order/],
    [() => D.einsum('ij,jk', matrix), /^TypeError: einsum: the subscripts are for 2 arrays/],
    [() => D.einsum('i', matrix), /^RangeError: einsum: the subscripts 'i' do not fit the shape \[2, 3\]/],
    [() => D.einsum('ij,i', matrix, vector), /^RangeError: einsum: the axes of 'i' differ/],
    [() => D.einsum('ii', matrix), /^RangeError: einsum: the axes of 'i' differ/],
    [() => D.einsum('i->j', vector), /^TypeError: einsum: the result has 'j', which no array has/],
    [() => D.einsum('i->ii', vector), /^TypeError: einsum: the result has 'i' twice/],
    [() => D.einsum('i1', matrix), /^TypeError: einsum: "i1" needs to be letters/],
    [() => matrix.tensordot(matrix, { axes: 1 }), /^RangeError: tensordot: the axes \[1\]/],
    [() => matrix.cross(matrix, { axis: 0 }), /^RangeError: cross needs 3 elements/],
    [() => matrix.convolve(vector, { axis: [0, 1] }), /^RangeError: convolve: a kernel of the shape \[3\] cannot span/],
    [() => vector.resize([2, 2]), /^RangeError: resize: the shape \[2, 2\] has more axes/],
    [() => vector.resize(2, { method: 'box' }), /^TypeError: resize: method/],
  ]
  for (const [mistake, message] of mistakes) await assert.rejects(async () => mistake(), message, String(mistake))
})
