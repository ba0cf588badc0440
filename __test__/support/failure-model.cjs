// Plays random commands, some of which fail a check, and predicts for each read and finish whether it rejects.
// The model keeps, for each element, the set of failed launches that went into it.

const assert = require('node:assert/strict')
const { createKernel } = require('opencl-napi/kernel')
const { CLContext } = require('../../index.js')

const PARTS = 3

function checked(t, at, from, to) {
  to[at] = from[t.x]
}

exports.play = async (seed, steps) => {
  const random = (limit) => {
    seed = (seed * 48271) % 0x7fffffff
    return seed % limit
  }
  const pick = (list) => list[random(list.length)]
  const context = new CLContext()
  const source = 'kernel void plain(global const int *from, global int *to) { to[0] = from[0]; }'
  const { plain } = context.buildProgramSync(source).kernels
  const kernel = createKernel(checked, { context })
  // A cell is as many elements as a sub-buffer must be aligned to. The cells that one command wrote share an object.
  const cell = Math.max(context.device.memBaseAddrAlign / 32, 1)
  const roots = [0, 1, 2].map(() => ({
    buffer: context.createBuffer(Int32Array, PARTS * cell),
    cells: Array(PARTS).fill({ failures: [] }),
  }))
  // NVIDIA's driver crashes when sub-buffers that overlap in part are released; docs/reliability.md lists that.
  const longest = /^NVIDIA/.test(context.device.name) ? 1 : PARTS
  const partOf = (root, count = 1 + random(longest)) => {
    const start = random(PARTS - count + 1)
    const range = { offset: start * cell, length: count * cell }
    return { ...root, start, count, range, view: root.buffer.subBuffer(range.offset, range.length) }
  }
  const failuresIn = ({ cells, start, count }) => cells.slice(start, start + count).flatMap((it) => it.failures)
  const assign = ({ cells, start, count }, failures) =>
    cells.fill({ failures: [...new Set(failures)] }, start, start + count)
  const unreported = new Set()
  const counts = { rejected: 0, resolved: 0 }

  async function expect(promise, failures, what) {
    const error = await promise.then(() => undefined, String)
    if (failures.length === 0) assert.equal(error, undefined, what)
    else assert.match(error ?? 'no error', /RangeError: checked: index -\d+ /, what)
    counts[error ? 'rejected' : 'resolved']++
    for (const failure of failures) unreported.delete(failure)
  }

  /** A read removes each mark that it has met, also where that reaches beyond the read. */
  function erase({ cells, start, count }) {
    let [first, end] = [start, start + count]
    while (cells[first - 1] === cells[first]) first--
    while (cells[end] === cells[end - 1]) end++
    cells.fill({ failures: [] }, first, end)
  }

  for (let step = 1; step <= steps; step++) {
    const root = pick(roots)
    const to = partOf(root)
    const from = partOf(pick(roots.filter((other) => other !== root)), to.count)
    const inherited = [...failuresIn(from), ...failuresIn(to).filter((failure) => unreported.has(failure))]
    const action = pick(['bad', 'good', 'plain', 'copy', 'fill', 'write', 'read', 'read', 'finish', 'event'])
    const what = `${action} at step ${step}`
    if (action === 'bad' || action === 'event') {
      const event = kernel.launch({ global: 1, event: action === 'event' }, -step, from.view, to.view)
      unreported.add(step)
      assign(to, [...inherited, step])
      // An event may report the failures that its launch inherited along with its own, so those are settled too.
      if (event) await expect(event.wait(), [step], what)
      if (event) await context.queue.finish().catch(() => {})
      if (event) unreported.clear()
    } else if (action === 'good' || action === 'plain') {
      if (action === 'good') kernel.launch(1, 0, from.view, to.view)
      else plain.launch(1, from.view, to.view)
      assign(to, inherited)
    } else if (action === 'copy') {
      from.view.copyTo(to.buffer, { targetOffset: to.range.offset })
      assign(to, failuresIn(from))
    } else if (action === 'fill' || action === 'write') {
      await (action === 'fill' ? to.buffer.fill(1, to.range) : to.view.write(new Int32Array(to.range.length)))
      assign(to, [])
    } else if (action === 'read') {
      await expect(random(2) ? to.view.as(Uint8Array).read() : to.buffer.read(to.range), failuresIn(to), what)
      erase(to)
    } else await expect(context.queue.finish(), [...unreported], what)
  }
  return counts
}
