// A ray tracer in ordinary JavaScript. Nothing in it knows of a GPU; ../ray-tracer.mjs runs it on one.

/** A sphere is its centre, its radius, its colour, and how much it mirrors. */
export const SPHERE_LENGTH = 8
const BOUNCES = 4

export class Vector {
  /** @param {number} x @param {number} y @param {number} z */
  constructor(x, y, z) {
    this.x = x
    this.y = y
    this.z = z
  }

  /** @param {Float32Array} numbers @param {number} first */
  static from(numbers, first) {
    return new Vector(numbers[first], numbers[first + 1], numbers[first + 2])
  }

  /** @param {Vector} other */
  plus(other) {
    return new Vector(this.x + other.x, this.y + other.y, this.z + other.z)
  }

  /** @param {Vector} other */
  minus(other) {
    return new Vector(this.x - other.x, this.y - other.y, this.z - other.z)
  }

  /** @param {number} factor */
  times(factor) {
    return new Vector(this.x * factor, this.y * factor, this.z * factor)
  }

  /** @param {Vector} other */
  dot(other) {
    return this.x * other.x + this.y * other.y + this.z * other.z
  }

  get unit() {
    return this.times(1 / Math.sqrt(this.dot(this)))
  }
}

const SUN = new Vector(-0.48, 0.8, 0.36)

class Ray {
  /** @param {Vector} origin @param {Vector} direction */
  constructor(origin, direction) {
    this.origin = origin
    this.direction = direction
  }

  /** The nearest sphere that it meets, or null. @param {Float32Array} scene */
  nearestIn(scene) {
    let best = null
    for (let first = 0; first + SPHERE_LENGTH <= scene.length; first += SPHERE_LENGTH) {
      const toCentre = Vector.from(scene, first).minus(this.origin)
      const along = toCentre.dot(this.direction)
      const square = scene[first + 3] * scene[first + 3] - toCentre.dot(toCentre) + along * along
      if (square <= 0) continue
      const distance = along - Math.sqrt(square)
      if (distance > 0.01 && (best === null || distance < best.distance)) best = { distance, first }
    }
    return best
  }
}

/**
 * The colour that the camera sees at a point of its picture, which reaches from -1 to 1 upwards.
 * @param {number} right @param {number} up @param {Float32Array} scene
 */
export function colourAt(right, up, scene) {
  let ray = new Ray(new Vector(0, 2.5, 9), new Vector(right, up - 0.5, -2.5).unit)
  let colour = new Vector(0, 0, 0)
  let share = 1
  for (let bounce = 0; bounce < BOUNCES; bounce++) {
    const hit = ray.nearestIn(scene)
    if (!hit)
      return colour.plus(new Vector(0.75 - 0.5 * ray.direction.y, 0.85 - 0.35 * ray.direction.y, 1).times(share))
    const point = ray.origin.plus(ray.direction.times(hit.distance))
    const normal = point.minus(Vector.from(scene, hit.first)).unit
    const light = new Ray(point, SUN).nearestIn(scene) ? 0 : Math.max(normal.dot(SUN), 0)
    const mirroring = scene[hit.first + 7]
    colour = colour.plus(Vector.from(scene, hit.first + 4).times(share * (1 - mirroring) * (0.2 + 0.8 * light)))
    share *= mirroring
    ray = new Ray(point, ray.direction.minus(normal.times(2 * ray.direction.dot(normal))))
  }
  return colour
}

/** The ground, a mirror, and a ring of coloured balls around it. */
export function ringOfBalls(count = 14) {
  const balls = Array.from({ length: count }, (_, index) => {
    const angle = (2 * Math.PI * index) / count
    const colour = [0, 2.1, 4.2].map((shift) => 0.5 + 0.45 * Math.cos(angle + shift))
    return [3 * Math.sin(angle), 0.45, 3 * Math.cos(angle), 0.5, ...colour, 0.15]
  })
  return Float32Array.from(
    [[0, -100, 0, 100, 0.7, 0.68, 0.6, 0.1], [0, 1.4, 0, 1.4, 0.9, 0.9, 0.9, 0.85], ...balls].flat(),
  )
}
