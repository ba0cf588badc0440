// Draws the spectrogram of a chirp, with `opencl-napi/array` and no kernel of its own. Time goes right, and pitch up.

import { DeviceArray } from 'opencl-napi/array'
import { readArguments } from './support/command-line.mjs'
import { writePng } from './support/picture.mjs'

const { words, options } = readArguments(['[out.png]'], { width: [800, 2, 4096], height: [256, 8, 2048] })
const [output = 'spectrogram.png'] = words
const { width, height } = options
/** Each column of the picture is the spectrum of one frame of samples. Neighbouring frames overlap by three quarters. */
const [frame, hop] = [2 * height, Math.floor(height / 2)]
const length = (width - 1) * hop + frame

// The tone rises evenly from nothing to 0.4 cycles a sample, where 0.5 is the most that samples can show.
const tone = DeviceArray.range(Float32Array, length).map('sinpi(0.4 * x * x / n)', { n: length })
const signal = tone.add(DeviceArray.random(Float32Array, length, { seed: 1, distribution: 'normal' }).mul(0.05))

// Hann's window fades each frame in and out. Hard edges would smear the tone over all frequencies.
const window = DeviceArray.range(Float32Array, frame).map('0.5 - 0.5 * cospi(2 * x / n)', { n: frame })
const positions = DeviceArray.range(Int32Array, [width, 1]).mul(hop).add(DeviceArray.range(Int32Array, frame))
const spectra = signal.gather(positions).mul(window).rfft().abs()

// The colours cover the 60 decibels below the strongest frequency, from dark blue through red to pale yellow.
const strongest = spectra.max({ axis: 'all' })
const levels = spectra.pick([], [0, height]).div(strongest).log10().div(3).add(1).T.flip(0)
const [slopes, offsets] = [DeviceArray.from([420, 520, 160, 0]), DeviceArray.from([-60, -270, 20, 255])]
const data = await levels.expandDims(2).fmax(0).mul(slopes).add(offsets).astype(Uint8ClampedArray).toArray()

await writePng(output, { width, height, data })
console.log(
  `${width} spectra of ${frame} samples in ${output}, on ${signal.onHost ? 'the host' : signal.context.device.name}`,
)
