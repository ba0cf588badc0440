// Modules, as text, that call every numeric function of three packages from npm. Each exports `kernels`: for each name, a
// function, its `uses`, and the names of its calls. A call has a row of `out` for its result and its changed arguments.

import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'

const [glMatrix, three] = await Promise.all([import('gl-matrix'), import('three')])

export const ROW = 40

const kernelText = (name, calls, uses) => `${JSON.stringify(name)}: {
  calls: ${JSON.stringify(Object.keys(calls))},
  uses: () => [${uses}, show],
  fn(t, data, out) {
    const at = (k) => data[(7 * t.x + k) % data.length]
    ${Object.values(calls)
      .map((text, row) => `{ const row = out.subarray(${ROW} * (${row} * t.size.x + t.x)); ${text} }`)
      .join('\n')}
  },
}`

const moduleText = (head, kernels) => `${head}
function show(row, first, value) {
  if (value === null || value === undefined) row[first] = -99
  else if (typeof value !== 'object') row[first] = value
  else if (value.isVector3 || value.isQuaternion) value.toArray(row, first)
  else if (value.direction) [value.origin, value.direction].forEach((part, k) => part.toArray(row, first + 3 * k))
  else row.set(value.elements ?? value, first)
}
export const kernels = { ${kernels.join(',\n')} }`

/** Gives texts for numbers of the data, each another one. */
function numbering() {
  let next = 0
  return (count = 1) => Array.from({ length: count }, () => `at(${next++})`).join(', ')
}

const SIZES = { vec2: 2, vec3: 3, vec4: 4, quat: 4, quat2: 8, mat2: 4, mat2d: 6, mat3: 9, mat4: 16 }
/** `str` gives text, and the test of `random` cannot compare numbers. */
const NOT_COMPARED = ['str', 'random', 'setMatrixArrayType']

/** The types of each function's parameters, from the package's typings. */
function glSignatures() {
  const typings = readFileSync(createRequire(import.meta.url).resolve('gl-matrix/index.d.ts'), 'utf8')
  const signatures = new Map()
  for (const part of typings.split('export namespace ').slice(1))
    for (const [, name, list] of part.matchAll(/export function (\w+)\((.*)\): /g))
      signatures.set(
        glMatrix[part.split(' ', 1)[0]][name],
        list
          .split(', ')
          .filter(Boolean)
          .map((it) => it.split(/\??: /)),
      )
  return signatures
}

function glCall(space, name, parameters) {
  const numbers = numbering()
  if (name === 'forEach')
    return `const all = Float32Array.of(${numbers(12)}); ${space}.forEach(all, 0, 0, 0, ${space}.scale, at(0)); show(row, 0, all)`
  const argumentFor = ([own, type]) => {
    // The typings say nothing of the functions that keep arrays for their intermediate results.
    const size = type === 'any' && own !== 't' ? 4 : SIZES[type.replace('Readonly', '').toLowerCase()]
    // The typings give some of these results four numbers where they have eight.
    if (own === 'out' && space === 'quat2') return `Float32Array.of(${numbers(8)})`
    if (own === 'fov') return '{ upDegrees: 40 + at(0), downDegrees: 35, leftDegrees: 30, rightDegrees: 45 }'
    if (own === 'order') return "t.x & 1 ? 'xzy' : undefined"
    return size ? `Float32Array.of(${numbers(size)})` : numbers()
  }
  const texts = parameters.map(argumentFor)
  const changed = texts[0]?.startsWith('Float32Array') ? '; show(row, 16, args[0])' : ''
  return `const args = [${texts}]; show(row, 0, ${space}.${name}(...args))${changed}`
}

export function glMatrixModule() {
  const [signatures, spaces] = [glSignatures(), ['glMatrix', ...Object.keys(SIZES)]]
  const kernels = spaces.map((space) => {
    const names = Object.keys(glMatrix[space]).filter(
      (name) => typeof glMatrix[space][name] === 'function' && !NOT_COMPARED.includes(name) && !/^[A-Z]/.test(name),
    )
    // Most functions have a short name too.
    const distinct = names.filter(
      (name, at) => names.findIndex((other) => glMatrix[space][other] === glMatrix[space][name]) === at,
    )
    return kernelText(
      space,
      Object.fromEntries(distinct.map((name) => [name, glCall(space, name, signatures.get(glMatrix[space][name]))])),
      space,
    )
  })
  return moduleText(`import { ${spaces} } from 'gl-matrix'`, kernels)
}

export const noiseModule = () =>
  moduleText(
    `import { createNoise2D, createNoise3D, createNoise4D } from 'simplex-noise'
    let state = 1
    const seeded = () => (state = (state * 16807) % 2147483647) / 2147483647
    const [noise2D, noise3D, noise4D] = [createNoise2D(seeded), createNoise3D(seeded), createNoise4D(seeded)]`,
    [
      kernelText(
        'noise',
        Object.fromEntries(
          [2, 3, 4].map((count) => [
            count,
            `for (let k = 0; k < ${ROW}; k++) row[k] = noise${count}D(${[0, 1, 2, 3].slice(0, count).map((axis) => `40 * at(k + ${axis})`)})`,
          ]),
        ),
        'noise2D, noise3D, noise4D',
      ),
    ],
  )

/** These make random numbers, or have nothing to do with arithmetic. */
const NOT_ARITHMETIC = /^(constructor|random|_onChange|fromBufferAttribute)/

/** The text of a value of each kind that three.js's methods take. */
function threeValues(numbers) {
  const vector = () => `new Vector3(${numbers(3)})`
  const matrix = () => `new Matrix4().set(${numbers(16)})`
  return {
    Vector3: vector,
    Matrix4: matrix,
    Quaternion: () => `new Quaternion(${numbers(4)}).normalize()`,
    Ray: () => `new Ray(${vector()}, ${vector()}.normalize())`,
    euler: () => `new Euler(${numbers(3)}, t.x & 1 ? 'ZXY' : 'XYZ')`,
    camera: () =>
      `{ ${['matrixWorld', 'matrixWorldInverse', 'projectionMatrix', 'projectionMatrixInverse'].map((key) => `${key}: ${matrix()}`)} }`,
    sphere: () => `new Sphere(${vector()}, 1 + at(0))`,
    plane: () => `new Plane(${vector()}.normalize(), at(0))`,
    box: () => `new Box3(${vector()}.subScalar(1.5), ${vector()}.addScalar(1.5))`,
    array: () => `[${numbers(18)}]`,
    index: () => 't.x % 3',
    offset: () => 't.x & 1',
    update: () => 'true',
    coordinateSystem: () => 'undefined',
    flag: () => 't.x > 2',
    polar: () => `{ radius: at(0), phi: at(1), theta: at(2), y: at(3), r: at(4), g: at(5), b: at(6) }`,
    number: numbers,
  }
}

function kindOfParameter(type, method, name) {
  if (/^setFrom(Spherical|Cylindrical|Color)$/.test(method)) return 'polar'
  if (/^(q|qa|qb|quaternion)$/.test(name) || (type === 'Quaternion' && /^[abv]$/.test(name))) return 'Quaternion'
  if (/^(m|matrix4?)$/.test(name) || (type === 'Matrix4' && /^[ab]$/.test(name))) return 'Matrix4'
  if (/^(backfaceCulling|reversedDepth)$/.test(name)) return 'flag'
  const isVector =
    /^([abc]|v\w*|.?[aA]xis|.*[nN]ormal|eye|target|up|position|scale|origin|direction|point|optional.*)$/.test(name)
  if ((isVector && name !== 'value') || (method === 'clamp' && /^m/.test(name))) return 'Vector3'
  return { e: 'euler', ray: 'Ray' }[name] ?? (name in threeValues() ? name : 'number')
}

function threeCall(type, method) {
  const values = threeValues(numbering())
  const names = /\(([^)]*)\)/.exec(three[type].prototype[method])[1].match(/(?<=^|,)\s*\w+/g) ?? []
  const kinds = names.map((name) => kindOfParameter(type, method, name.trim()))
  const vectors = kinds.flatMap((kind, at) => (/^(Vector3|Quaternion)$/.test(kind) ? at : [])).slice(-3)
  const changed = vectors.map((at, place) => `show(row, ${24 + 4 * place}, args[${at}])`)
  return `const args = [${kinds.map((kind) => values[kind]())}]; show(row, 0, ${values[type]()}.${method}(...args)); ${changed.join('; ')}`
}

export function threeModule() {
  const imported = 'Box3, Euler, Matrix4, Plane, Quaternion, Ray, Sphere, Vector3'
  const kernels = ['Vector3', 'Quaternion', 'Matrix4', 'Ray'].map((type) => {
    const members = Object.entries(Object.getOwnPropertyDescriptors(three[type].prototype))
    const methods = members.flatMap(([name, { value }]) =>
      typeof value === 'function' && !NOT_ARITHMETIC.test(name) ? name : [],
    )
    return kernelText(type, Object.fromEntries(methods.map((method) => [method, threeCall(type, method)])), imported)
  })
  return moduleText(`import { ${imported} } from 'three'`, kernels)
}
