// A cache whose keys are lists. Joining a list into a string and hashing that would cost more than a launch.

interface Node<T> {
  readonly branches: Map<unknown, Node<T>>
  value: T | undefined
}

const newNode = <T>(): Node<T> => ({ branches: new Map(), value: undefined })

export class TokenMap<T> {
  private root = newNode<T>()
  private size = 0

  /** With more than `limit` values, it forgets them all. */
  constructor(private readonly limit = Infinity) {}

  /** Tokens are compared as the keys of a `Map` are. */
  get(tokens: readonly unknown[]): T | undefined {
    let node: Node<T> | undefined = this.root
    for (let index = 0; node && index < tokens.length; index++) node = node.branches.get(tokens[index])
    return node?.value
  }

  /** Stores `value`, and gives it back. */
  add<Value extends T>(tokens: readonly unknown[], value: Value): Value {
    if (++this.size > this.limit) {
      this.root = newNode()
      this.size = 1
    }
    let node = this.root
    for (const token of tokens) {
      const next = node.branches.get(token) ?? newNode()
      node.branches.set(token, next)
      node = next
    }
    node.value = value
    return value
  }
}
