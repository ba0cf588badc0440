// The utility process: the only one that loads a driver. Starting a driver blocks for some time, and a bad one can crash,
// and here neither reaches the window.

const { CLContext, CLError, selectDevice } = require('opencl-napi')
const { drawJulia } = require('./julia')

/** @typedef {{ id: string, side: number }} Job */
/** @typedef {import('./julia').Picture & { milliseconds: number, wasReset: boolean }} Result */
/** @typedef {{ progress: number } | { result: Result | null } | { error: string }} News A cancelled job has no result. */

/** @type {Map<string, CLContext>} */
const contexts = new Map()
let controller = new AbortController()

/** @param {News} news */
const tell = (news) => process.parentPort.postMessage(news)

/** @param {string} id */
function contextOn(id) {
  const known = contexts.get(id)
  if (known && !known.isLost) return known
  known?.release()
  contexts.delete(id)
  const context = new CLContext(selectDevice({ id }))
  contexts.set(id, context)
  return context
}

/**
 * A reset of the GPU, as by a driver's update or another program's fault, loses the context. The job then gets one more try.
 * @param {Job} job
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function draw(job, signal, wasReset = false) {
  /** @type {(done: number, total: number) => void} */
  const onProgress = (done, total) => tell({ progress: done / total })
  const start = performance.now()
  try {
    const picture = await drawJulia(contextOn(job.id), job.side, { signal, onProgress })
    return { ...picture, milliseconds: performance.now() - start, wasReset }
  } catch (error) {
    if (wasReset || !(error instanceof CLError) || error.code !== 'ERR_CL_DEVICE_LOST') throw error
    return draw(job, signal, true)
  }
}

process.parentPort.on('message', ({ data }) => {
  controller.abort()
  if (data === 'cancel') return
  controller = new AbortController()
  const { signal } = controller
  draw(data, signal).then(
    (result) => tell({ result }),
    (error) => tell(signal.aborted ? { result: null } : { error: error.message }),
  )
})
