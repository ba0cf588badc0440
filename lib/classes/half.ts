// The shape of a class's JavaScript half.

import type { Class } from '../core/internal'
import type { Display } from '../core/wrapper'

/** All that JavaScript adds to the napi-rs class of the same name. `assemble` joins the two. */
export interface Half<Instance> extends Display {
  name: Class
  summary: readonly (keyof Instance & string)[]
  /** A class with the members that are written in TypeScript. Their doc comments become the typings. */
  members?: { prototype: object }
  /** Whether users call `new` on it. `members` has the constructor, and so is the class that is exported. */
  isConstructible?: boolean
  /** The getters in Rust that run only once for each object. */
  cached?: readonly (keyof Instance)[]
  /** The methods that return a promise. They reject instead of throwing. */
  promised?: readonly (keyof Instance)[]
  /** The napi-rs class that extends this one, and so has to repeat its members. */
  subclass?: Class
  /** Whether its errors name the object, and so need no method's name in front. */
  namesItsErrors?: boolean
}
