// Classes: their definition inside a kernel, `new`, `super` and private names.

import { type ClassNode, type Node, type NodeOf, refusal, scriptOf, writtenKey } from '../../parse-js'
import { closureOf, inFrame, inline } from '../calls'
import { casesOf, idOf, UNDEFINED } from '../choices'
import { doubt } from '../doubts'
import { finishObject } from '../pools/records'
import type { Accessor, Aggregate, Class, Closure, Declaration, Frame, Literal, Receiver, Value } from '../tree'
import { describe, kept, makingPlace, read } from '../values'
import type { Walker } from '../walker'
import { newAggregate, ownField, setField } from './aggregates'
import { keyNamed, knownKey, PRIVATE_MARK, prototypeOf, readMember } from './members'

type Member = NodeOf<'MethodDefinition' | 'PropertyDefinition'>

type ReceiverTest = (receiver: Receiver) => unknown

/** The call of the innermost function around the current place that has a `this`, and that passes `test`. */
function frameWithReceiver(walker: Walker, node: Node, test: ReceiverTest = () => true): Frame {
  for (let frame: Frame | undefined = walker.call.frame; frame; frame = frame.outer)
    if (frame.receiver && test(frame.receiver)) return frame
  throw refusal(
    node,
    'this belongs to the code around the function, which a device cannot see; pass the object as an argument',
  )
}

export const receiverOf = (walker: Walker, node: Node, test?: ReceiverTest): Receiver =>
  frameWithReceiver(walker, node, test).receiver as Receiver

/**
 * `this`. In a call with no object, it is `undefined` in strict mode and the global object otherwise, and a function's text
 * does not show its mode. That is refused, unless `isEitherRight` says that both would give the same.
 */
export function selfOf(walker: Walker, node: Node, isEitherRight = false): Value {
  const self = read(walker, receiverOf(walker, node).self, node)
  if (isEitherRight || !casesOf(self).some(({ value }) => value.kind === 'literal' || value.kind === 'term'))
    return self
  throw doubt(
    node,
    'this function is called on no object, so its this depends on strict mode; pass the value as an argument',
  )
}

function classOf(walker: Walker, home: Aggregate | undefined, node: Node): Class | undefined {
  const owner = home && (home.callable ?? ownField(walker, home, 'constructor', node))
  return owner?.kind === 'class' ? owner : undefined
}

const prototypeFor = (walker: Walker, type: Class | Closure, node: Node): Aggregate | undefined => {
  const prototype = type.statics && readMember(walker, type, keyNamed('prototype'), node)
  if (prototype?.kind === 'builtin' || prototype?.kind === 'memory')
    throw refusal(node, `${describe(prototype)} cannot be a prototype on a device; keep it in a field`)
  return prototype?.kind === 'aggregate' ? prototype : undefined
}

/** A method as it is kept in an object. `earlier` is the getter for a setter, or the other way round. */
export function methodFor(closure: Closure, kind: string, earlier: unknown): Closure | Accessor {
  if (kind !== 'get' && kind !== 'set') return closure
  return {
    ...((earlier as Accessor | undefined)?.kind === 'accessor' && (earlier as Accessor)),
    kind: 'accessor',
    [kind]: closure,
  }
}

/** The key that a private name stands for. Each class has its own. */
export function privateKey(walker: Walker, node: NodeOf<'PrivateIdentifier'>): Literal {
  const membersIn = ({ home }: Receiver): Member[] =>
    (classOf(walker, home, node)?.node.body.body ?? []).filter(
      (it): it is Member => 'key' in it && it.key.type === 'PrivateIdentifier' && it.key.name === node.name,
    )
  const receiver = receiverOf(walker, node, (it) => membersIn(it).length > 0)
  const type = classOf(walker, receiver.home, node) as Class
  let member: Literal['member']
  for (const it of membersIn(receiver)) {
    if (it.type !== 'MethodDefinition') continue
    const home = it.static ? type.statics : prototypeFor(walker, type, node)
    member = methodFor(
      { kind: 'closure', node: it.value, frame: type.frame, serial: type.serial, home },
      it.kind,
      member,
    )
  }
  return { kind: 'literal', value: `${PRIVATE_MARK}${idOf(walker, type)}#${node.name}`, member }
}

function nameOf(walker: Walker, { key, computed }: Member): string {
  if (key.type === 'PrivateIdentifier') return privateKey(walker, key).value as string
  const name = writtenKey(key, computed) ?? knownKey(walker.evaluate(key))
  if (name === undefined)
    throw refusal(key, 'the name of a member must be known when the kernel is compiled; write it out')
  return name
}

/** Gives an object or a class the fields that its class declares, and runs the static blocks between those. */
function defineFields(walker: Walker, type: Class, self: Aggregate | Class, site: Node): void {
  const isStatic = self.kind === 'class'
  const home = isStatic ? type.statics : prototypeFor(walker, type, site)
  const members = type.node.body.body.filter((it) =>
    it.type === 'StaticBlock' ? isStatic : it.type === 'PropertyDefinition' && it.static === isStatic,
  )
  if (members.length === 0) return
  inFrame(walker, { node: type.node, outer: type.frame, receiver: { self, home } }, site, 'effect', () => {
    for (const member of members) {
      if (member.type === 'StaticBlock') walker.execute(member)
      else {
        const name = nameOf(walker, member)
        setField(
          walker,
          isStatic ? type.statics : self,
          name,
          member.value ? walker.evaluate(member.value) : UNDEFINED,
          member,
        )
      }
    }
    return UNDEFINED
  })
}

export function defineClass(walker: Walker, node: ClassNode): Class {
  const { flow, call, names } = walker
  const parent = node.superClass ? walker.evaluate(node.superClass) : undefined
  if (parent && parent.kind !== 'class' && !(parent.kind === 'closure' && parent.statics))
    throw refusal(
      node.superClass as Node,
      `a class can only extend a class of yours, not ${describe(parent)}; keep that in a field`,
    )
  const frame: Frame = { ...call.frame, outer: call.frame, bindings: new Map(), receiver: undefined }
  const statics = newAggregate(walker, 'object', [], node, parent?.statics)
  const prototype = newAggregate(walker, 'object', [], node, parent && prototypeFor(walker, parent, node))
  const type: Class = { kind: 'class', node, frame, statics, serial: ++flow.serial }
  statics.callable = type
  statics.fields.set('prototype', prototype)
  prototype.fields.set('constructor', type)
  if (node.id) frame.bindings.set(names.declarations.get(node) as Declaration, type)
  for (const member of node.body.body) {
    if (member.type !== 'MethodDefinition' || member.kind === 'constructor' || member.key.type === 'PrivateIdentifier')
      continue
    const [home, name] = [member.static ? statics : prototype, nameOf(walker, member)]
    home.fields.set(
      name,
      methodFor({ ...closureOf(walker, member.value), frame, home }, member.kind, home.fields.get(name)),
    )
  }
  defineFields(walker, type, type, node)
  return type
}

/** Runs a constructor on an object that has been made, and gives what it returns. */
function initialize(walker: Walker, type: Class | Closure, self: Aggregate, args: readonly Value[], site: Node): Value {
  if (type.kind === 'closure') return inline(walker, type, self, args, site, 'value')
  const own = type.node.body.body.find((it) => it.type === 'MethodDefinition' && it.kind === 'constructor') as
    | NodeOf<'MethodDefinition'>
    | undefined
  if (!type.node.superClass) defineFields(walker, type, self, site)
  else if (!own) initializeParent(walker, type, self, args, site)
  const home = prototypeFor(walker, type, site)
  return own
    ? inline(
        walker,
        { kind: 'closure', node: own.value, frame: type.frame, serial: type.serial, home },
        self,
        args,
        site,
        'value',
      )
    : UNDEFINED
}

const isOtherObject = (result: Value, self: Aggregate): boolean =>
  result !== self && result.kind !== 'term' && result.kind !== 'literal'

function initializeParent(walker: Walker, type: Class, self: Aggregate, args: readonly Value[], site: Node): void {
  const parent = prototypeOf(walker, type.statics, site)?.callable
  if (!parent)
    throw refusal(site, 'a class can only extend a class of yours on a device; keep the other object in a field')
  if (isOtherObject(initialize(walker, parent, self, args, site), self))
    throw refusal(site, 'the constructor of a parent class cannot return another object on a device; write a function')
  defineFields(walker, type, self, site)
}

export function construct(walker: Walker, type: Class | Closure, args: readonly Value[], node: Node): Value {
  if (type.node.type === 'ArrowFunctionExpression')
    throw refusal(node, 'an arrow function is no constructor; call it without new')
  // The fields get their values before the constructor gets its arguments, and may change what those were read from.
  const given = args.map((arg) => kept(walker, arg))
  const self = newAggregate(walker, 'object', [], node, prototypeFor(walker, type, node))
  self.madeAt = makingPlace(walker, node, 'Object')
  const result = initialize(walker, type, self, given, node)
  if (result.kind === 'choice')
    throw refusal(node, 'this constructor returns different things; write a function instead')
  return isOtherObject(result, self) ? result : finishObject(walker, self, node)
}

/** `super(...args)`. */
export function callParent(walker: Walker, args: readonly Value[], node: Node): Value {
  const { self, home } = receiverOf(walker, node)
  const object = read(walker, self, node) as Aggregate
  initializeParent(
    walker,
    classOf(walker, home, node) as Class,
    object,
    args.map((arg) => kept(walker, arg)),
    node,
  )
  return object
}

/** The home of a method from outside is where it was found. `super` follows the class in whose text it stands instead. */
function isBorrowed(walker: Walker, home: Aggregate, node: Node): boolean {
  const { text, start, end, node: root } = scriptOf(node)
  if (frameWithReceiver(walker, node).node !== root) return false
  const type = classOf(walker, home, node)
  return !type || !scriptOf(type.node as Node).text.includes(text.slice(start, end))
}

/** `this`, and the object in which `super.name` is looked for. */
export function parentOf(walker: Walker, node: Node): [self: Value, holder: Aggregate | undefined] {
  const { self, home } = receiverOf(walker, node)
  if (!home || isBorrowed(walker, home, node))
    throw refusal(
      node,
      'this method is not in a class that declares it, so super is unknown; call the parent method by name',
    )
  return [read(walker, self, node), prototypeOf(walker, home, node)]
}
