// Turns a value and all the operations behind it into code that any kernel can read elements from.

import type { CLBuffer, KernelArgument } from '../../../index'
import type { ElementType } from '../../compiler/element-types'
import { type Input, Value } from './value'

export interface Fused {
  /** The same for all values of one shape, whatever their memory, scalars and length. */
  readonly key: string
  /** The arguments for `INPUTS`. */
  readonly args: readonly KernelArgument[]
  /**
   * Defines the element type `T`; `INPUTS`, which ends a kernel's parameters; `AT(i)`, an element; and `AT4(q, v)`,
   * which puts the four elements from `4 * q` on into `v[0]` to `v[3]` with one load from each array.
   */
  source(): string
}

interface Parameter {
  type: ElementType
  isArray: boolean
}

/** The values that `roots` are computed from and the roots themselves, each once and after its own inputs. */
export function inOrder(roots: readonly Input[], found = new Set<Value>()): Set<Value> {
  for (const root of roots) {
    if (!(root instanceof Value) || found.has(root)) continue
    if (root.operation) inOrder(root.operation.inputs, found)
    found.add(root)
  }
  return found
}

export function fuse(root: Value): Fused {
  const parameters: Parameter[] = []
  const args: KernelArgument[] = []
  const names = new Map<Input, string>()
  const steps: { type: ElementType; code: string; operands: string[] }[] = []
  let key = ''

  const pass = (type: ElementType, argument: CLBuffer | number | bigint): string => {
    const isArray = typeof argument === 'object'
    key += isArray ? `${type.name}*,` : `${type.name},`
    args.push(argument)
    return `p${parameters.push({ type, isArray }) - 1}`
  }
  for (const value of inOrder([root])) {
    const { type, operation } = value
    if (!operation) {
      names.set(value, pass(type, value.memory as CLBuffer))
      continue
    }
    const operands = operation.inputs.map((it) => (it instanceof Value ? `${names.get(it)}` : pass(it.type, it.value)))
    key += `${type.name}=${operation.code}@${operands};`
    names.set(value, `v${steps.push({ type, code: operation.code, operands }) - 1}`)
  }

  const each = (write: (type: string, name: string, isArray: boolean) => string): string =>
    parameters.map(({ type, isArray }, index) => write(type.name, `p${index}`, isArray)).join('')
  const lane = (k: number): string =>
    `(v)[${k}] = element(4 * (q) + ${k}${each((_, p, isArray) => (isArray ? `, ${p}_4.s${k}` : `, ${p}`))});`
  const source = (): string => {
    const statements = steps.map(({ type, code, operands }, index) => {
      return `const ${type.name} v${index} = ${code.replace(/\$(\d+)/g, (_, at) => `${operands[at]}`)};`
    })
    const loads = each((T, p, isArray) => (isArray ? `const ${T}4 ${p}_4 = ((global const ${T}4 *)${p})[q]; ` : ''))
    return `
      #define T ${root.type.name}
      #define INPUTS ${each((T, p, isArray) => (isArray ? `, global const ${T} *restrict ${p}` : `, ${T} ${p}`))}
      INLINE T element(uint i${each((T, p) => `, ${T} ${p}`)}) {
        ${statements.join('\n')}
        return ${names.get(root)};
      }
      #define AT(i) element(i${each((_, p, isArray) => (isArray ? `, ${p}[i]` : `, ${p}`))})
      #define AT4(q, v) { ${loads}${[0, 1, 2, 3].map(lane).join(' ')} }
      #define STORE4(type, out, q, v) ((global type##4 *)(out))[q] = (type##4)((v)[0], (v)[1], (v)[2], (v)[3])
    `
  }
  return { key, args, source }
}
