// Lesson 4: structs and local memory. Every star of a cluster pulls on every other. A work-group fetches each star
// once into its fast local memory, where all of its work-items read it.

import { writeFile } from 'node:fs/promises'
import { CLContext, local, struct } from 'opencl-napi'
import { fileFailure, readArguments, timed } from './support/command-line.mjs'

const { words, options } = readArguments(['[out.json]'], { bodies: [2000, 1, 100_000], steps: [100, 0, 1_000_000] })
const [output] = words
const physics = { count: options.bodies, timeStep: 0.005, softening: 0.1 }

// A layout knows OpenCL C's padding (a float3 takes 16 bytes), and writes the declaration for the kernel.
const Body = struct({ position: 'float3', velocity: 'float3', mass: 'float' })
const Physics = struct({ count: 'uint', timeStep: 'float', softening: 'float' })

/** @typedef {{ position: number[], velocity: number[], mass: number }} Star */

/**
 * A turning disc, laid out like the seeds of a sunflower.
 * @type {Star[]}
 */
const start = Array.from({ length: physics.count }, (_, index) => {
  const [distance, angle] = [Math.sqrt((index + 0.5) / physics.count), index * Math.PI * (3 - Math.sqrt(5))]
  const [x, y] = [distance * Math.cos(angle), distance * Math.sin(angle)]
  return {
    position: [x, y, 0.1 * Math.sin(index)],
    velocity: [-y, x, 0],
    mass: (1 + (index % 3)) / (2 * physics.count),
  }
})

/**
 * Gravity neither makes nor destroys energy, so its change measures the simulation's error.
 * @param {Star[]} stars
 * @returns {number}
 */
function energyOf(stars) {
  let energy = 0
  for (const [index, { position, velocity, mass }] of stars.entries()) {
    energy += (mass * Math.hypot(...velocity) ** 2) / 2
    for (let other = 0; other < index; other++) {
      const there = stars[other].position
      const squared = (there[0] - position[0]) ** 2 + (there[1] - position[1]) ** 2 + (there[2] - position[2]) ** 2
      energy -= (mass * stars[other].mass) / Math.sqrt(squared + physics.softening ** 2)
    }
  }
  return energy
}

const context = new CLContext()
const { kernels } = await context.buildProgram(
  { file: new URL('04-n-body.cl', import.meta.url) },
  { headers: { 'structs.h': `${Body.declaration('Body')}\n${Physics.declaration('Physics')}` } },
)

// `roundUp` adds work-items until the groups come out even.
const lanes = Math.min(64, kernels.advance.getWorkGroupInfo().workGroupSize)
const range = { global: physics.count, local: lanes, roundUp: true }

const [end, time] = await timed(async () => {
  // A step reads all of one buffer while it writes the other; then they change places.
  let [before, after] = [context.createBuffer(Body.encode(start)), context.createBuffer(Body.size * physics.count)]
  for (let step = 0; step < options.steps; step++) {
    kernels.advance.launch(range, before, after, Physics.encode(physics), local(Float32Array, 4 * lanes))
    ;[before, after] = [after, before]
  }
  return Body.decodeAll(await before.read())
})

console.log(`${physics.count} bodies, ${options.steps} steps on ${context.device}: ${time}`)
console.log(`Energy went from ${energyOf(start).toFixed(5)} to ${energyOf(end).toFixed(5)}`)
if (output) {
  await writeFile(output, JSON.stringify({ physics, start, end })).catch((error) => {
    throw fileFailure(`write ${output}`, error)
  })
  console.log(`Wrote ${output}`)
}
