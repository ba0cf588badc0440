// Uploads a large array without keeping the event loop waiting. `createBuffer(data)` would copy all of it at once.

const PART_BYTES = 4 * 2 ** 20

/**
 * Leave `data` alone until the promise has settled.
 * @template {import('opencl-napi').TypedArray} T
 * @param {import('opencl-napi').CLContext} context
 * @param {T} data
 */
async function upload(context, data) {
  const Type = /** @type {import('opencl-napi').ArrayType<T>} */ (data.constructor)
  const buffer = context.createBuffer(Type, data.length, { zero: false })
  const length = PART_BYTES / data.BYTES_PER_ELEMENT
  for (let offset = 0; offset < data.length; offset += length) {
    await buffer.write(/** @type {T} */ (data.subarray(offset, offset + length)), { offset })
  }
  return buffer
}

module.exports = { upload }
