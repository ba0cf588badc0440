// Runs generated JavaScript where the runtime forbids making code from text, as a content security policy does.
//
// Each node of the syntax tree becomes a closure. This knows only what the generators in this package write: one function,
// with no inner ones, in which no name hides another, and whose only jumps are `return` and `break` to a label.

import type * as acorn from 'acorn'

// biome-ignore lint/suspicious/noExplicitAny: an operator takes whatever the generated code gives it.
type Any = any
type Frame = Any[]
type Evaluate = (frame: Frame) => Any
/** Gives the label that the statement breaks to, if it does. */
type Execute = (frame: Frame) => string | undefined

/** No label has this name, so a `return` leaves every statement. Its value is in the frame's first place. */
const RETURN = 'return'

const BINARY: Readonly<Record<string, (a: Evaluate, b: Evaluate) => Evaluate>> = {
  '+': (a, b) => (frame) => a(frame) + b(frame),
  '-': (a, b) => (frame) => a(frame) - b(frame),
  '*': (a, b) => (frame) => a(frame) * b(frame),
  '/': (a, b) => (frame) => a(frame) / b(frame),
  '%': (a, b) => (frame) => a(frame) % b(frame),
  '**': (a, b) => (frame) => a(frame) ** b(frame),
  '&': (a, b) => (frame) => a(frame) & b(frame),
  '|': (a, b) => (frame) => a(frame) | b(frame),
  '^': (a, b) => (frame) => a(frame) ^ b(frame),
  '<<': (a, b) => (frame) => a(frame) << b(frame),
  '>>': (a, b) => (frame) => a(frame) >> b(frame),
  '>>>': (a, b) => (frame) => a(frame) >>> b(frame),
  '<': (a, b) => (frame) => a(frame) < b(frame),
  '<=': (a, b) => (frame) => a(frame) <= b(frame),
  '>': (a, b) => (frame) => a(frame) > b(frame),
  '>=': (a, b) => (frame) => a(frame) >= b(frame),
  '===': (a, b) => (frame) => a(frame) === b(frame),
  '!==': (a, b) => (frame) => a(frame) !== b(frame),
  '&&': (a, b) => (frame) => a(frame) && b(frame),
  '||': (a, b) => (frame) => a(frame) || b(frame),
}

const UNARY: Readonly<Record<string, (operand: Evaluate) => Evaluate>> = {
  '-': (operand) => (frame) => -operand(frame),
  '+': (operand) => (frame) => +operand(frame),
  '!': (operand) => (frame) => !operand(frame),
  '~': (operand) => (frame) => ~operand(frame),
}

const GLOBALS: Readonly<Record<string, unknown>> = { NaN, Infinity, undefined }

function unknown(what: string): never {
  throw new Error(`generated code has ${what}, which the interpreter does not know`)
}

class Interpreter {
  private readonly places = new Map<string, number>()

  constructor(private readonly constants: Readonly<Record<string, unknown>>) {}

  get frameLength(): number {
    return this.places.size + 1
  }

  placeOf(node: acorn.AnyNode): number {
    const { name } = node as acorn.Identifier
    if (!this.places.has(name)) this.places.set(name, this.frameLength)
    return this.places.get(name) as number
  }

  private identifier(node: acorn.Identifier): Evaluate {
    const place = this.places.get(node.name)
    if (place !== undefined) return (frame) => frame[place]
    const owner =
      [this.constants, GLOBALS].find((it) => Object.hasOwn(it, node.name)) ?? unknown(`the name ${node.name}`)
    const value = owner[node.name]
    return () => value
  }

  private keyOf({ computed, property }: acorn.MemberExpression): Evaluate {
    const { name } = property as acorn.Identifier
    return computed ? this.expression(property) : () => name
  }

  private assignment(target: acorn.AnyNode, value: Evaluate): Evaluate {
    if (target.type !== 'MemberExpression') {
      const place = this.placeOf(target)
      return (frame) => {
        frame[place] = value(frame)
      }
    }
    const array = this.expression(target.object)
    const key = this.keyOf(target)
    return (frame) => {
      array(frame)[key(frame)] = value(frame)
    }
  }

  /** Generated code calls no function that needs a `this`. */
  private call(node: acorn.CallExpression): Evaluate {
    const callee = this.expression(node.callee)
    const args = node.arguments.map((arg) => this.expression(arg))
    const [first] = args
    if (first && args.length === 1) return (frame) => callee(frame)(first(frame))
    return (frame) => callee(frame)(...args.map((arg) => arg(frame)))
  }

  private expression(node: acorn.AnyNode): Evaluate {
    const binary = (operator: string, a: acorn.AnyNode, b: Evaluate): Evaluate =>
      (BINARY[operator] ?? unknown(operator))(this.expression(a), b)
    switch (node.type) {
      case 'Literal':
        return () => node.value
      case 'Identifier':
        return this.identifier(node)
      case 'UnaryExpression':
        return (UNARY[node.operator] ?? unknown(node.operator))(this.expression(node.argument))
      case 'BinaryExpression':
      case 'LogicalExpression':
        return binary(node.operator, node.left, this.expression(node.right))
      case 'ConditionalExpression': {
        const test = this.expression(node.test)
        const yes = this.expression(node.consequent)
        const no = this.expression(node.alternate)
        return (frame) => (test(frame) ? yes(frame) : no(frame))
      }
      case 'MemberExpression': {
        const object = this.expression(node.object)
        const key = this.keyOf(node)
        return (frame) => object(frame)[key(frame)]
      }
      case 'CallExpression':
        return this.call(node)
      // Generated code never uses the value of an assignment or an update.
      case 'AssignmentExpression': {
        const value = this.expression(node.right)
        return this.assignment(
          node.left,
          node.operator === '=' ? value : binary(node.operator.slice(0, -1), node.left, value),
        )
      }
      case 'UpdateExpression':
        return this.assignment(
          node.argument,
          binary(node.operator.slice(1), node.argument, () => 1),
        )
      default:
        return unknown(node.type)
    }
  }

  private block(nodes: readonly acorn.AnyNode[]): Execute {
    const statements = nodes.map((node) => this.statement(node))
    return (frame) => {
      for (let index = 0; index < statements.length; index++) {
        const label = (statements[index] as Execute)(frame)
        if (label !== undefined) return label
      }
      return undefined
    }
  }

  private loop(node: acorn.ForStatement): Execute {
    const start = this.statement(node.init)
    const test = node.test ? this.expression(node.test) : () => true
    const update = this.statement(node.update)
    const body = this.statement(node.body)
    return (frame) => {
      for (start(frame); test(frame); update(frame)) {
        const label = body(frame)
        if (label !== undefined) return label
      }
      return undefined
    }
  }

  statement(node: acorn.AnyNode | null | undefined): Execute {
    switch (node?.type) {
      case undefined:
      case 'EmptyStatement':
        return () => undefined
      case 'BlockStatement':
        return this.block(node.body)
      case 'VariableDeclaration':
        return this.block(node.declarations)
      case 'VariableDeclarator':
        return this.assignment(node.id, this.expression(node.init as acorn.Expression))
      case 'ExpressionStatement':
        return this.statement(node.expression)
      case 'IfStatement': {
        const test = this.expression(node.test)
        const yes = this.statement(node.consequent)
        const no = this.statement(node.alternate)
        return (frame) => (test(frame) ? yes(frame) : no(frame))
      }
      case 'ForStatement':
        return this.loop(node)
      case 'SwitchStatement': {
        // The cases count from 0, and each ends in a `break`.
        const chosen = this.expression(node.discriminant)
        const cases = node.cases.map(({ consequent }) => this.block(consequent))
        return (frame) => cases[chosen(frame)]?.(frame)
      }
      case 'LabeledStatement': {
        const body = this.statement(node.body)
        const { name } = node.label
        return (frame) => {
          const label = body(frame)
          return label === name ? undefined : label
        }
      }
      case 'BreakStatement': {
        const { name } = node.label as acorn.Identifier
        return () => name
      }
      case 'ReturnStatement': {
        const value = this.expression(node.argument as acorn.Expression)
        return (frame) => {
          frame[0] = value(frame)
          return RETURN
        }
      }
      default: {
        const effect = this.expression(node as acorn.AnyNode)
        return (frame) => void effect(frame)
      }
    }
  }
}

/** The function that `source` defines, in which other names stand for `constants`. */
export function interpret(source: string, constants: Readonly<Record<string, unknown>>): (...args: Any[]) => unknown {
  const { parseExpressionAt } = require('acorn') as typeof acorn
  const { params, body } = parseExpressionAt(source, 0, { ecmaVersion: 2022 }) as acorn.FunctionExpression
  const interpreter = new Interpreter(constants)
  for (const parameter of params) interpreter.placeOf(parameter)
  const execute = interpreter.statement(body)
  // The function never calls itself, so one frame serves all calls.
  const frame: Frame = new Array(interpreter.frameLength)
  return (...args) => {
    for (let index = 0; index < params.length; index++) frame[index + 1] = args[index]
    execute(frame)
    const [result] = frame
    frame.fill(undefined)
    return result
  }
}
