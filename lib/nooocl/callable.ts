// NOOOCL's constructors are ES5 functions, which users extend with `Base.call(this, ...)`. A class refuses such a call.

const RECEIVER = Symbol('receiver')

/** A base class that lets a constructor fill in an object that exists already, private fields included. */
export class Adopting {
  constructor() {
    const receiver: object | undefined = Reflect.get(new.target, RECEIVER)
    // biome-ignore lint/correctness/noConstructorReturn: the returned object becomes `this` for the subclasses
    if (receiver) return receiver
  }
}

/** The class, as a constructor that can also be called on an object. */
export function callable<C extends new (...args: never) => object>(Class: C): C {
  const exported = new Proxy(Class, {
    apply(_, receiver: unknown, args: unknown[]): void {
      if (!(receiver instanceof Class)) throw new TypeError(`${Class.name} needs 'new', or an instance as 'this'`)
      const made = Reflect.construct(Class, args, Object.assign(class {}, { [RECEIVER]: receiver }))
      // A class that is not `Adopting` has made an object of its own.
      if (made !== receiver) Object.defineProperties(receiver, Object.getOwnPropertyDescriptors(made))
    },
  })
  Class.prototype.constructor = exported
  return exported
}
