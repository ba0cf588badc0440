// The rows of programs.mjs, as data that programs_rows.py reads too.

/**
 * @typedef {object} Program What a program's `prepare` gives, once it has made its weights.
 * @property {() => Promise<void>} step The timed work, which ends with a value on the host.
 * @property {() => Promise<ArrayLike<number>>} result Numbers to compare with PyTorch's after the last step.
 */
/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} program The name of a file in this folder.
 * @property {{ repeats?: number } & Record<string, unknown>} options A step does the named work `repeats` times.
 * @property {number} steps
 * @property {number} warmUp How many of the steps are left out of the steady time.
 * @property {number} [firstSteps] How many steps count as the first result; by default one.
 * @property {number} tolerance For the difference from PyTorch's result, as a share of the largest number in it.
 */

/**
 * @param {boolean} isCpu A CPU takes fewer steps, a smaller grid and only the smallest batch.
 * @returns {Row[]}
 */
export function programRows(isCpu) {
  /** @type {(steps: number, warmUp: number) => { steps: number, warmUp: number }} */
  const run = (steps, warmUp) => (isCpu ? { steps: 8, warmUp: 3 } : { steps, warmUp })
  const encoder = (/** @type {number} */ batch, /** @type {number} */ length) => ({
    name: `MiniLM encoder, ${batch} x ${length} tokens`,
    program: 'minilm',
    options: { batch, length },
    tolerance: 1e-3,
    ...run(60, 10),
  })
  const solver = (/** @type {string} */ product) => ({
    name: `One iteration of conjugate gradients, product by ${product}`,
    program: 'conjugate-gradients',
    options: { side: isCpu ? 128 : 1024, product, repeats: 20 },
    tolerance: 1e-8,
    ...run(12, 3),
  })
  return [
    encoder(1, 16),
    ...(isCpu ? [] : [encoder(16, 32), encoder(64, 128)]),
    {
      name: 'One token of GPT-2, with a growing cache',
      program: 'gpt2',
      options: { prompt: [464, 1266, 835, 284, 2193, 546, 9382, 4116, 318] },
      // The first token comes from the whole prompt and the second from the cache, which takes other kernels.
      firstSteps: 2,
      tolerance: 1e-3,
      ...run(128, 16),
    },
    solver('kernel'),
    solver('arrays'),
    {
      name: 'One training step of a small network, with Adam',
      program: 'training',
      options: { repeats: 10 },
      tolerance: 1e-2,
      ...run(40, 5),
    },
  ]
}
