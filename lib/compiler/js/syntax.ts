// The syntax that no device can run.

import { hasFunction, isFunction, type Node, writtenKey } from '../parse-js'

const NO_WAITING = 'a kernel cannot wait or be resumed; write a plain function'
const NO_TEXT = 'a device has no strings; give console.log its texts and numbers as separate arguments'

const REFUSED: Partial<Record<Node['type'], string>> = {
  ForInStatement: 'for...in gives strings; use for...of, or count from 0 up to the length',
  TryStatement: 'a device cannot catch an exception; return early, or write a flag to an array',
  MetaProperty: 'a device has no new.target or import.meta; pass what is needed as an argument',
  TaggedTemplateExpression: NO_TEXT,
  WithStatement: "with cannot be compiled; write the object's name before each field",
  ImportExpression: 'a kernel cannot import; import outside it, and list the names in uses',
}

export function reasonToRefuse(node: Node): string | undefined {
  if (isFunction(node) && (node.async || node.generator)) return NO_WAITING
  switch (node.type) {
    case 'Literal':
      return node.regex && 'a device has no strings, and so no regular expressions; compute with numbers'
    case 'ForStatement':
      return node.init?.type === 'VariableDeclaration' && node.init.kind === 'let' && hasFunction(node.init)
        ? "a function in a loop's head would see the variables of the first turn only; define it before the loop"
        : undefined
    case 'TemplateLiteral':
      return node.expressions.length > 0 ? NO_TEXT : undefined
    case 'UnaryExpression':
      return node.operator === 'delete' ? 'a field cannot be deleted on a device; assign undefined to it' : undefined
    case 'BinaryExpression':
      return node.left.type === 'PrivateIdentifier'
        ? 'a device cannot ask for a private field; use instanceof'
        : undefined
    case 'Property':
      return writtenKey(node.key, node.computed) === '__proto__'
        ? 'an object literal has no prototype on a device; spread its fields, or write a class'
        : undefined
    case 'VariableDeclaration':
      return node.kind.includes('using') ? 'a kernel has nothing to dispose of; write const' : undefined
    case 'AssignmentExpression':
    case 'UpdateExpression': {
      const target = 'left' in node ? node.left : node.argument
      return target.type === 'MemberExpression' && target.object.type === 'Super'
        ? 'a member of super cannot be assigned on a device; assign it through this'
        : undefined
    }
    default:
      return REFUSED[node.type]
  }
}
