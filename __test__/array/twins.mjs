// Runs a function of ours beside its twin in NumPy, on the same seeded inputs.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { context, device, isOnHost } from '../support/index.mjs'
import { DRAW, judged, needsNumpy } from './python.mjs'

const SCRIPT = `${DRAW}
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
np.seterr(all="ignore")
import warnings; warnings.simplefilter("ignore")

def edges(dtype):
  if dtype.kind in "iu":
    return [0, 1, 2, 7, np.iinfo(dtype).max, np.iinfo(dtype).min] + ([-1, -2, -7] if dtype.kind == "i" else [])
  facts = np.finfo(dtype)
  sizes = [0., 1., .5, 2., 3.7, 100., np.inf, facts.max, facts.tiny * 8]
  return [np.nan] + sizes + [-it for it in sizes]

def filled(rng, dtype, shape, fill):
  dtype = np.dtype(dtype)
  if dtype.kind == "b": return rng.random(shape) < .5
  if fill == "small": return np.asarray(rng.integers(0 if dtype.kind == "u" else -4, 5, shape)).astype(dtype)
  if fill == "edges": return np.resize(np.array(edges(dtype), dtype), shape)
  if fill == "bits": return rng.integers(0, 256, (*shape, dtype.itemsize), "u1").view(dtype)[..., 0]
  array = draw(rng, dtype, shape)
  if fill == "holes" and dtype.kind in "fc":
    array[rng.random(shape) < .3] = np.nan
    array[1] = np.nan
  return array

def inputs(case, rng):
  return [filled(rng, case["type"], shape, case["fill"]) for shape in case["shapes"]]

def twin(case, arrays):
  return np.asarray(eval(case["numpy"], globals() | dict(zip("abcd", arrays), case_type=case["type"])))

def judge(case, result, *arrays):
  expected = twin(case, arrays)
  dtype = np.dtype(case["gives"] or expected.dtype)
  if (result.shape, result.dtype) != (expected.shape, dtype):
    return f"{result.dtype}{result.shape} in place of {dtype}{expected.shape}"
  if case["ulps"] and dtype.kind in "fc":
    expected = twin(case, [it.astype(np.result_type(it, "f8")) for it in arrays]).astype(dtype)
    sizes = np.nan_to_num(abs(expected.astype("c16")), posinf=0)
    facts = np.finfo("f4" if case["type"] in ("f4", "c8") and dtype.itemsize > 8 else dtype)
    allowed = case["ulps"] * float(facts.eps) * (sizes.max(initial=0) if case["isSum"] else sizes) + float(facts.tiny)
    is_right = abs(result.astype("c16") - expected) <= allowed
  else:
    expected = expected.astype(dtype)
    is_right = abs(result.astype("f8") - expected) <= case["ulps"] if case["ulps"] else np.zeros(result.shape, bool)
  is_right |= (result == expected) | ((result != result) & (expected != expected))
  if case["hasSigns"] and dtype.kind == "f": is_right &= (np.signbit(result) == np.signbit(expected)) | (result != result)
  if is_right.all(): return "right"
  place = tuple(int(it) for it in np.argwhere(~is_right)[0])
  return f"{result[place]} in place of {expected[place]} at {place}"
`

export const FLOATS = ['f4', 'f8', 'f2']
export const INTEGERS = ['i4', 'i1', 'u1', 'u4', 'i8', 'u8']
export const REALS = [...FLOATS, ...INTEGERS]
export const COMPLEXES = ['c8', 'c16']
export const EVERY_TYPE = [...REALS, ...COMPLEXES, '?']

/** Each type costs a device some builds, so it gets only a row's first, unless OPENCL_NAPI_ALL_TYPES is set. The host gets all. */
const runsAll = isOnHost || Boolean(process.env.OPENCL_NAPI_ALL_TYPES)
const hasDouble = isOnHost || device.doubleFpConfig.length > 0

/**
 * Tests each row: `[ours, numpy, shapes, options]`. `numpy` is an expression of the inputs `a` to `d`. The options are:
 * - `types`: those of the inputs, as NumPy's codes;
 * - `fill`: 'small' whole numbers, 'edges' of the type, random 'bits', or 'holes' of NaN; by default normal numbers;
 * - `gives`: a function from the inputs' type to the result's, where that is not NumPy's;
 * - `ulps`: the allowed error, by default none. With `isSum` it is measured on the largest result;
 * - `hasSigns`: whether the sign of a zero counts;
 * - `isExtra`: whether the row is only for the host, since a device would run the same kernels as for its neighbours.
 */
export function testTwins(name, defaults, rows) {
  test(name, needsNumpy, async (t) => {
    const cases = rows.flatMap(([ours, numpy, shapes, own]) => {
      const { types, gives, fill = null, ulps = 0, isSum = false, hasSigns = false, isExtra } = { ...defaults, ...own }
      const used = (runsAll ? types : types.slice(0, isExtra ? 0 : 1)).filter((type) => hasDouble || type !== 'c16')
      return used.map((type) => ({
        ours,
        numpy,
        shapes,
        type,
        fill,
        ulps,
        isSum,
        hasSigns,
        gives: gives?.(type) ?? null,
      }))
    })
    const verdicts = await judged(t, context, SCRIPT, cases, ({ ours }, ...arrays) => ours(...arrays))
    const faults = cases.map(
      ({ numpy, type, shapes }, n) => `${numpy} of ${type} ${JSON.stringify(shapes)}: ${verdicts[n]}`,
    )
    assert.ok(cases.length > 0)
    assert.deepEqual(
      faults.filter((_, n) => verdicts[n] !== 'right'),
      [],
    )
  })
}
