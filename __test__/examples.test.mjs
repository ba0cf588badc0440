// Each example runs as its user would run it, and is held against an oracle that shares no code with it.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import jpeg from 'jpeg-js'
import { PNG } from 'pngjs'
import { colourAt, ringOfBalls } from '../examples/support/tracing.mjs'
import { getDevices } from '../index.js'
import { device, driver, needs, node, onPocl, root, temporaryFolder } from './support/index.mjs'
import { makePng, noise, withOrientation } from './support/pictures.mjs'

const isSlow = driver === 'oclgrind'
const example = (name) => join(root, 'examples', `${name}.mjs`)
const start = (name, args, options) => node([example(name), ...args.map(String)], options)

async function run(name, args = [], options = {}) {
  const { code, stdout, stderr } = await start(name, args, options)
  assert.equal(code, 0, stderr)
  return stdout
}

async function assertFails(name, args, code, message, options) {
  const result = await start(name, args, options)
  assert.match(result.stderr, message)
  assert.doesNotMatch(result.stderr, /^\s+at /m)
  assert.equal(result.code, code, `${name} ${args.join(' ')} ended with ${result.code ?? result.signal}`)
}

/** Runs an example that turns one picture file into another. */
async function filter(t, name, file, ...args) {
  const folder = temporaryFolder(t)
  const [input, output] = [join(folder, 'mon été.pic'), join(folder, 'résultat flou.png')]
  writeFileSync(input, file)
  await run(name, [input, output, ...args])
  return PNG.sync.read(readFileSync(output))
}

/** The pixel at a place, or else the nearest one. */
function pixelAt({ width, height, data }, x, y) {
  const at = 4 * (Math.max(0, Math.min(y, height - 1)) * width + Math.max(0, Math.min(x, width - 1)))
  return [data[at], data[at + 1], data[at + 2], data[at + 3]]
}

function assertWithinOneLevel(actual, source, expectedAt) {
  assert.deepEqual([actual.width, actual.height], [source.width, source.height])
  for (let y = 0; y < source.height; y++) {
    for (let x = 0; x < source.width; x++) {
      const [got, wanted] = [pixelAt(actual, x, y), expectedAt(x, y)]
      const isClose = wanted.every((level, channel) => Math.abs(level - got[channel]) <= 1)
      if (!isClose) assert.fail(`pixel ${x}, ${y} is ${got}, not ${wanted}`)
    }
  }
}

describe('mandelbrot', () => {
  test('lists the devices, prints both times, and draws the set where mathematics puts it', async (t) => {
    const [cwd, width, height] = [temporaryFolder(t), ...(isSlow ? [48, 36] : [400, 300])]
    const stdout = await run('mandelbrot', ['--width', width, '--iterations', 100], { cwd })
    for (const { name } of getDevices()) assert.ok(stdout.includes(name))
    assert.match(stdout, /OpenCL +[\d.]+ ms.*\n +JavaScript +[\d.]+ ms/)

    const picture = PNG.sync.read(readFileSync(join(cwd, 'mandelbrot.png')))
    assert.deepEqual([picture.width, picture.height], [width, height])
    let black = 0
    for (let pixel = 0; pixel < width * height; pixel++) {
      const [column, row] = [pixel % width, Math.floor(pixel / width)]
      const [x, y] = [-2.3 + (3.2 * (column + 0.5)) / width, -1.2 + (2.4 * (row + 0.5)) / height]
      const isBlack = String(pixelAt(picture, column, row)) === '0,0,0,255'
      const q = (x - 0.25) ** 2 + y * y
      const isInCardioidOrBulb = q * (q + x - 0.25) < (y * y) / 4 || Math.hypot(x + 1, y) < 0.25
      if (isInCardioidOrBulb || x > 0.5 || Math.hypot(x, y) > 2) assert.equal(isBlack, isInCardioidOrBulb, `${x}, ${y}`)
      black += Number(isBlack)
    }
    // The set's area is about 1.51, and 100 iterations leave a little more.
    const area = black * (3.2 / width) ** 2
    assert.ok(area > 1.45 && area < 1.65, `the area is ${area}`)
  })

  test('says in one message that no device matches', () =>
    assertFails('mandelbrot', [], 1, /^error: .*no such thing/, { env: { OPENCL_DEVICE: 'no such thing' } }))
})

describe('blur', () => {
  const RADIUS = 3

  async function assertBlurs(t, source, { radius = RADIUS, tile = 2048 } = {}) {
    const taps = []
    for (let y = -radius; y <= radius; y++) {
      for (let x = -radius; x <= radius; x++) taps.push([x, y, Math.exp(-(x * x + y * y) / (2 * (radius / 3) ** 2))])
    }
    const total = taps.reduce((sum, tap) => sum + tap[2], 0)
    const actual = await filter(t, 'blur', source.file, '--radius', radius, '--tile', tile)
    assertWithinOneLevel(actual, source, (x, y) => {
      let [red, green, blue, alpha] = [0, 0, 0, 0]
      for (const [dx, dy, weight] of taps) {
        const [r, g, b, a] = pixelAt(source, x + dx, y + dy)
        ;[red, green, blue] = [red + r * a * weight, green + g * a * weight, blue + b * a * weight]
        alpha += a * weight
      }
      return alpha === 0 ? [0, 0, 0, 0] : [red / alpha, green / alpha, blue / alpha, alpha / total]
    })
  }

  const photo = jpeg.encode({ width: 13, height: 9, data: Buffer.from(noise(13 * 9 * 4)) }, 90).data

  for (const [kind, depth, width, height] of [
    ['rgb', 8, 1, 1],
    ['rgba', 8, 67, 5],
    ['rgba', 16, 1, 9],
    ['grey', 1, 11, 7],
    ['greyAlpha', 16, 9, 1],
    ['palette', 4, 7, 6],
  ]) {
    test(`a ${width} x ${height} PNG of ${depth}-bit ${kind}`, (t) =>
      assertBlurs(t, makePng({ width, height, kind, depth })))
  }

  test('colour under transparent pixels stays hidden, and data after the PNG is ignored', (t) => {
    const samples = Array.from({ length: 12 }, (_, x) => (x < 2 ? [0, 0, 255, 255] : [255, 0, 0, 0])).flat()
    const source = makePng({ width: 12, height: 1, kind: 'rgba', samples })
    return assertBlurs(t, { ...source, file: Buffer.concat([source.file, Buffer.from('appended')]) })
  })

  test('tiles leave no seams, also when they are smaller than their margins', async (t) => {
    const source = makePng({ width: 17, height: 11, kind: 'rgba' })
    await assertBlurs(t, source, { tile: 8 })
    await assertBlurs(t, source, { tile: 4, radius: 6 })
  })

  test('a photo wider than a tile, with the default radius', needs(!isSlow, 'the speed'), (t) =>
    assertBlurs(t, makePng({ width: 2053, height: 7, kind: 'rgb' }), { radius: 12 }),
  )

  test('a JPEG', (t) => assertBlurs(t, { ...jpeg.decode(photo), file: photo }))

  // From the EXIF standard: where the stored picture's first row and first column are to be shown.
  const SIDES = [
    'top left',
    'top right',
    'bottom right',
    'bottom left',
    'left top',
    'right top',
    'right bottom',
    'left bottom',
  ]
  for (const [index, sides] of SIDES.entries()) {
    test(`a JPEG of EXIF orientation ${index + 1} comes out upright`, (t) => {
      const stored = jpeg.decode(photo)
      const [width, height] = /^(top|bottom)/.test(sides) ? [13, 9] : [9, 13]
      const data = Array.from({ length: width * height }, (_, pixel) => {
        const [x, y] = [pixel % width, Math.floor(pixel / width)]
        const distances = { top: y, left: x, bottom: height - 1 - y, right: width - 1 - x }
        const [row, column] = sides.split(' ').map((side) => distances[side])
        return pixelAt(stored, column, row)
      }).flat()
      return assertBlurs(t, { width, height, data, file: withOrientation(photo, index + 1, index % 2 ? 'MM' : 'II') })
    })
  }

  test('a file that cannot be read or written exits with 1, and says why', async (t) => {
    const cwd = temporaryFolder(t)
    const { file } = makePng({ width: 8, height: 8, kind: 'rgb' })
    const files = {
      good: file,
      empty: '',
      text: 'hello',
      'cut.png': file.subarray(0, 90),
      'cut.jpg': photo.subarray(0, -60),
    }
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(cwd, name), bytes)
    for (const [input, output, message] of [
      ['absent.jpg', 'out.png', /cannot read absent.jpg: no such file/],
      ['.', 'out.png', /cannot read \.: .*directory/],
      ['empty', 'out.png', /neither a JPEG nor a PNG/],
      ['text', 'out.png', /neither a JPEG nor a PNG/],
      ['cut.png', 'out.png', /damaged or unsupported PNG/],
      ['cut.jpg', 'out.png', /damaged or unsupported JPEG/],
      ['good', 'absent/out.png', /cannot write absent\/out.png: no such file/],
      ['good', 'out.jpg', /should end in \.png/],
    ]) {
      await assertFails('blur', [input, output, '--radius', RADIUS], 1, message, { cwd })
      assert.ok(!existsSync(join(cwd, output)))
    }
  })

  test('misuse exits with 2, and shows the usage', async () => {
    await assertFails('blur', ['a.png'], 2, /<out.png> is missing\nusage: node blur.mjs <photo> <out.png>/)
    await assertFails('blur', ['a', 'b', 'c'], 2, /'c' is one argument too many/)
    await assertFails('blur', ['a', 'b', '--radius', '1.5'], 2, /--radius needs a whole number from 1 to 128/)
    await assertFails('blur', ['a', 'b', '--sigma', '1'], 2, /Unknown option '--sigma'/)
  })
})

describe('the course', () => {
  test('01 shows every device, and names the default one', async () => {
    const stdout = await run('01-device-info')
    for (const { name, maxComputeUnits } of getDevices()) {
      const facts = stdout.slice(stdout.indexOf(`  ${name}\n`))
      assert.equal(Number(/compute units +(\d+)/.exec(facts)[1]), maxComputeUnits)
    }
    assert.ok(stdout.endsWith(`The default device is ${device.name}\n`))
  })

  test('02 adds arrays, then buffers', async () => {
    const length = 7 * (isSlow ? 13 : 10_007)
    const [sumOfA, sumOfB] = [(length * (length - 1)) / 2, 3 * length]
    assert.deepEqual((await run('02-vector-add', ['--length', length])).trim().split('\n'), [
      `a + b = 0, 2, 4, 6, 8, 10, 12, 7, ... (total ${sumOfA + sumOfB})`,
      `a + 10 b = 0, 11, 22, 33, 44, 55, 66, 7, ... (total ${sumOfA + 10 * sumOfB})`,
    ])
  })

  test("03 darkens by Sobel's operator", needs(device.imageSupport, 'images'), async (t) => {
    const source = makePng({ width: 19, height: 13, kind: 'rgba' })
    assertWithinOneLevel(await filter(t, '03-photo-filter', source.file, '--ink', 60), source, (x, y) => {
      const luma = (dx, dy) => {
        const [r, g, b] = pixelAt(source, x + dx, y + dy)
        return (0.299 * r + 0.587 * g + 0.114 * b) / 255
      }
      const across = luma(1, -1) + 2 * luma(1, 0) + luma(1, 1) - luma(-1, -1) - 2 * luma(-1, 0) - luma(-1, 1)
      const down = luma(-1, 1) + 2 * luma(0, 1) + luma(1, 1) - luma(-1, -1) - 2 * luma(0, -1) - luma(1, -1)
      const light = Math.max(0, 1 - 0.6 * Math.hypot(across, down))
      return pixelAt(source, x, y).map((level, channel) => (channel < 3 ? level * light : level))
    })
  })

  for (const count of [1, 67]) {
    test(`04 moves ${count} bodies as Newton does`, async (t) => {
      const [path, steps] = [join(temporaryFolder(t), 'stars.json'), isSlow ? 3 : 25]
      await run('04-n-body', [path, '--bodies', count, '--steps', steps])
      const { physics, start: stars, end } = JSON.parse(readFileSync(path, 'utf8'))
      assert.deepEqual([stars.length, end.length], [count, count])
      for (let step = 0; step < steps; step++) {
        for (const star of stars) {
          for (const other of stars) {
            const way = other.position.map((it, axis) => it - star.position[axis])
            const strength = (physics.timeStep * other.mass) / Math.hypot(...way, physics.softening) ** 3
            star.velocity = star.velocity.map((it, axis) => it + way[axis] * strength)
          }
        }
        for (const star of stars)
          star.position = star.position.map((it, axis) => it + star.velocity[axis] * physics.timeStep)
      }
      const numbersOf = (list) => list.flatMap((star) => [...star.position, ...star.velocity, star.mass])
      const actual = numbersOf(end)
      const error = Math.max(...numbersOf(stars).map((it, index) => Math.abs(it - actual[index])))
      assert.ok(error < 2e-5, `the error is ${error}`)
    })
  }

  test('05 finds the first number that node:crypto finds', async () => {
    const [text, bits] = [`é${'x'.repeat(37)}`, isSlow ? 7 : 15]
    const messageOf = (number) => number.toString(16).padStart(16, '0') + text
    const hashOf = (number) => createHash('sha256').update(messageOf(number)).digest()
    let first = 0
    while (Math.clz32(hashOf(first).readUInt32BE()) < bits) first++
    const stdout = await run('05-sha256-search', [text, '--bits', bits])
    assert.ok(stdout.endsWith(`sha256("${messageOf(first)}") = ${hashOf(first).toString('hex')}\n`), stdout)
    await assertFails('05-sha256-search', [`${text}x`], 1, /may have 39 bytes.* has 40/)
  })

  test('05 stops at its time limit', () =>
    assertFails('05-sha256-search', ['--bits', 64, '--seconds', 1], 1, /stopped after \d+ tries/))

  test('05 reports progress, and stops at Ctrl+C', {
    skip: process.platform === 'win32' && 'Node cannot send Ctrl+C to a child on Windows',
  }, async () => {
    const child = spawn(process.execPath, [example('05-sha256-search'), '--bits', '64', '--seconds', '100'])
    let stderr = ''
    child.stderr.on('data', (text) => (stderr += text))
    child.stdout.on('data', (text) => /\d+ tried/.test(text) && !child.killed && child.kill('SIGINT'))
    assert.deepEqual([...(await once(child, 'close')), child.killed], [1, null, true])
    assert.match(stderr, /stopped after [1-9]\d* tries/)
  })
})

describe('all-devices', () => {
  async function sharesOf(limit, env) {
    const lengths = Array.from({ length: limit }, (_, index) => {
      let steps = 0
      for (let n = index + 1; n !== 1; steps++) n = n % 2 === 0 ? n / 2 : 3 * n + 1
      return steps
    })
    const most = lengths.reduce((a, b) => Math.max(a, b))
    const stdout = await run('all-devices', ['--limit', limit], { env })
    assert.ok(stdout.includes(`starts at ${lengths.indexOf(most) + 1} and has ${most} steps`), stdout)
    assert.ok(stdout.includes(`together have ${lengths.reduce((a, b) => a + b)} steps`), stdout)
    const shares = [...stdout.matchAll(/(\d+) numbers {2}(.*)/g)].map(([, done, name]) => ({
      done: Number(done),
      name,
    }))
    assert.equal(
      shares.reduce((sum, { done }) => sum + done, 0),
      limit,
    )
    return shares
  }

  test("gives plain JavaScript's answer, and counts each number once", async () => {
    for (const limit of [1, isSlow ? 331 : 100_003]) assert.equal((await sharesOf(limit)).length, getDevices().length)
  })

  test('uses two devices of one name', onPocl, async () => {
    const shares = await sharesOf(100_003, { POCL_DEVICES: 'pthread pthread' })
    assert.equal(shares.filter(({ done, name }) => done > 0 && /Portable/.test(name)).length, 2)
  })
})

test('the README lists every example', () => {
  const readme = readFileSync(join(root, 'examples', 'README.md'), 'utf8')
  const names = readdirSync(join(root, 'examples')).filter((name) => !name.endsWith('.md'))
  assert.deepEqual(
    names.filter((name) => !readme.includes(`](${name}`)),
    [],
  )
})

test('k-means reduces a picture to its own few colours, and keeps its alpha', async (t) => {
  const [input, output] = ['in é.png', 'out.png'].map((name) => join(temporaryFolder(t), name))
  const colours = [
    [200, 30, 30],
    [20, 90, 220],
    [250, 250, 120],
  ]
  const [noisy, clean] = [new PNG({ width: 12, height: 6 }), []]
  for (let pixel = 0; pixel < 72; pixel++) {
    noisy.data.set([...colours[pixel % 3].map((part) => part + (pixel % 2 ? 4 : -4)), pixel], 4 * pixel)
    clean.push(...colours[pixel % 3], pixel)
  }
  writeFileSync(input, PNG.sync.write(noisy))
  const { code, stderr } = await node(['examples/k-means.mjs', input, output, '--colours', '3', '--rounds', '2'])
  assert.equal(code, 0, stderr)
  assert.deepEqual([...PNG.sync.read(readFileSync(output)).data], clean)
})

test('the similarity search finds the vector that each query was made from, and ranks the others', async () => {
  const lines = [...(await run('similarity', ['--vectors', 300, '--dimensions', 32])).matchAll(/^near (\d+): (.*)$/gm)]
  assert.equal(lines.length, 3)
  for (const [, source, list] of lines) {
    const found = [...list.matchAll(/(\d+) \((\S+)\)/g)].map(([, index, cosine]) => ({ index, cosine: Number(cosine) }))
    assert.deepEqual([found.length, found[0].index], [10, source])
    // Noise of length 0.2 turns a unit vector by at most asin(0.2).
    assert.ok(found[0].cosine >= 0.979, list)
    assert.deepEqual(
      found,
      found.toSorted((a, b) => b.cosine - a.cosine),
    )
  }
})

test("the spectrogram is brightest along the chirp's own line", async (t) => {
  const output = join(temporaryFolder(t), 'out é.png')
  await run('spectrogram', [output, '--width', 20, '--height', 32])
  const picture = PNG.sync.read(readFileSync(output))
  for (let x = 0; x < 20; x++) {
    const greens = Array.from({ length: 32 }, (_, bin) => pixelAt(picture, x, 31 - bin)[1])
    const cyclesInFrame = (64 * 0.4 * (16 * x + 32)) / (19 * 16 + 64)
    assert.ok(Math.abs(greens.indexOf(Math.max(...greens)) - cyclesInFrame) <= 1, `column ${x}: ${greens}`)
  }
})

const needsSpeed = { skip: isSlow && 'a simulator takes minutes for it' }

test('faces come back from their principal components', needsSpeed, async (t) => {
  const output = join(temporaryFolder(t), 'out é.png')
  const printed = await run('principal-components', [output, '--faces', 40, '--side', 4, '--components', 12])
  assert.ok(Number(/have (\S+)% of their variance/.exec(printed)[1]) > 99.5, printed)
  const { data } = PNG.sync.read(readFileSync(output))
  const third = data.length / 3
  const [faces, rebuilt] = [data.subarray(0, third), data.subarray(2 * third)]
  assert.ok(new Set(faces).size > 10 && faces.every((level, at) => Math.abs(level - rebuilt[at]) <= 3))
})

test('the temperature of a plate without slits falls evenly, and the progress bar fills', needsSpeed, async (t) => {
  const output = join(temporaryFolder(t), 'out é.png')
  const { code, stderr } = await start('heat', [output, '--width', 20, '--height', 8, '--slits', 0])
  assert.equal(code, 0, stderr)
  assert.match(stderr, /\[#{40}\] \d+ iterations$/)
  assertWithinOneLevel(PNG.sync.read(readFileSync(output)), { width: 20, height: 8 }, (x) => {
    const temperature = 1 - (x + 0.5) / 20
    return [20 + 235 * temperature, 70 + 60 * temperature, 235 - 215 * temperature, 255]
  })
})

test('the ray tracer draws what its classes give in JavaScript', needsSpeed, async (t) => {
  const [output, width, height] = [join(temporaryFolder(t), 'out.png'), 64, 36]
  const { code, stderr } = await start('ray-tracer', [output, '--width', width, '--height', height])
  assert.equal(code, 0, stderr)
  const [{ data }, scene] = [PNG.sync.read(readFileSync(output)), ringOfBalls()]
  let close = 0
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [x, y] = [(pixel % width) + 0.5, Math.floor(pixel / width) + 0.5]
    const colour = Object.values(colourAt((2 * x - width) / height, 1 - (2 * y) / height, scene))
    close += colour.every((light, at) => Math.abs(255 * Math.sqrt(light) - data[4 * pixel + at]) < 4)
  }
  // The others lie on edges, where the rays through other points of the pixel meet something else.
  assert.ok(close > 0.75 * width * height, `only ${close} pixels agree`)
})

test('life.mjs draws a board with living cells, on which the device and JavaScript agree', async () => {
  const { code, stdout, stderr } = await node(['examples/life.mjs'])
  assert.equal(code, 0, stderr)
  assert.match(stdout, /^([#.]{64}\r?\n){20}After 100 generations/)
  assert.match(stdout, /##/)
})
