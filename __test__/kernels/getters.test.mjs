// The own getters of an object from outside are read when it is copied, so one that varies has to be refused.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { kernelOf, pointedAt } from './support.mjs'

/** The two ways for an object to get into a kernel. Each runs a body that names `source`, and gives what it wrote. */
const WAYS = {
  'an argument': async (body, source) => {
    const out = new Float64Array(2)
    await kernelOf(new Function('t', 'out', 'source', body)).run(2, out, source)
    return [...out]
  },
  'a constant': async (body, source) => {
    const out = new Float64Array(2)
    const [fn, uses] = new Function('source', `return [(t, out) => { ${body} }, () => [source]]`)(source)
    await kernelOf(fn, { uses }).run(2, out)
    return [...out]
  },
}

const withGetter = (get) => Object.defineProperty({ size: 7 }, 'next', { get, enumerable: true })

function counter() {
  let count = 0
  return () => count++
}

const isAboutVarying = (error) => error instanceof TypeError && /next gives another value each time/.test(error.message)

for (const [way, run] of Object.entries(WAYS)) {
  test(`a getter of ${way} that counts or draws random numbers is refused where it is read`, async () => {
    const count = counter()
    const sources = [
      withGetter(counter()),
      withGetter(() => Math.random()),
      withGetter(() => Math.random() < 0.5),
      withGetter(() => count() >> 3),
      new Proxy({ next: 0 }, { get: (target, key) => (key === 'next' ? count() : target[key]) }),
    ]
    for (const source of sources)
      await assert.rejects(
        run('out[t.x] = source.next', source),
        (error) => isAboutVarying(error) && pointedAt(error).startsWith('source.next'),
      )
    const point = withGetter(() => [count(), count()])
    await assert.rejects(run('out[t.x] = source.next[0]', point), isAboutVarying)
  })

  test(`a varying getter of ${way} is also found behind a copy, a choice or another object`, async () => {
    const bodies = [
      'const { next } = source; out[t.x] = next',
      'out[t.x] = { ...source }.next',
      'out[t.x] = Object.assign({}, source).next',
      'out[t.x] = (t.x ? source : { size: 1, next: 2 }).next',
      'out[t.x] = [source, { size: 1, next: 2 }][t.x].next',
      'let it = { size: 1, next: 2 }; for (let k = 0; k < t.x; k++) it = source; out[t.x] = it.next',
    ]
    for (const body of bodies) await assert.rejects(run(body, withGetter(counter())), isAboutVarying, body)
    await assert.rejects(run('out[t.x] = source.inner.next', { inner: withGetter(counter()) }), isAboutVarying)
  })

  test(`steady getters of ${way} work, whatever they do to find their value`, async () => {
    const sizes = new Map([['next', 5]])
    const count = counter()
    let cache
    const getters = [
      () => sizes.get('next'),
      () => {
        cache ??= 5 + count()
        return cache
      },
      // Frameworks note each read of an observed field.
      () => sizes.set('reads', count()).get('next'),
    ]
    for (const getter of getters) assert.deepEqual(await run('out[t.x] = source.next', withGetter(getter)), [5, 5])
    const made = withGetter(() => [Number.NaN, 3])
    assert.deepEqual(await run('out[t.x] = source.next[t.x]', made), [Number.NaN, 3])
    assert.deepEqual(await run('out[t.x] = source.size', withGetter(counter())), [7, 7])
  })
}

test('a varying getter does not get the build that was made for a plain field', async () => {
  const kernel = kernelOf((t, out, source) => {
    out[t.x] = source.next
  })
  const out = new Float64Array(1)
  await kernel.run(1, out, { size: 7, next: 0 })
  await assert.rejects(kernel.run(1, out, withGetter(counter())), isAboutVarying)
})

test('a steady getter of an argument is read again at each call', async () => {
  const kernel = kernelOf((t, out, source) => {
    out[t.x] = source.next
  })
  const out = new Float64Array(1)
  for (const value of [3, 4]) {
    await kernel.run(
      1,
      out,
      withGetter(() => value),
    )
    assert.equal(out[0], value)
  }
})
