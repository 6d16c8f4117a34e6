/** A `throw` is V8's to run. All that is needed here is what V8 will read on its way to it. */
import type * as ES from 'estree';
import type { Value } from '../ir/ir';
import { Unsupported } from '../obstacle';
import { placeOf, unsupported, type Context } from './context';
import { isPrimitive, partsOf } from './values';

export const ERROR_CLASSES = [
  'Error',
  'RangeError',
  'TypeError',
  'SyntaxError',
  'ReferenceError',
  'EvalError',
  'URIError',
];

function makesPlainError(cx: Context, callee: ES.Node): boolean {
  if (callee.type !== 'Identifier') return false;
  return cx.evaluate(cx, callee).every(({ is }) => is.kind === 'builtin' && ERROR_CLASSES.includes(is.name));
}

/** The values that an error or its message is made from. An object in a message could run any code. */
function ingredients(cx: Context, node: ES.Node, inMessage: boolean): Value[] {
  const all = (parts: readonly ES.Node[]): Value[] => parts.flatMap((part) => ingredients(cx, part, true));
  if (node.type === 'TemplateLiteral') return all(node.expressions);
  if (node.type === 'BinaryExpression' && node.operator === '+') return all([node.left, node.right]);
  if (!inMessage && (node.type === 'NewExpression' || node.type === 'CallExpression')) {
    if (makesPlainError(cx, node.callee)) return all(node.arguments);
  }
  const value = cx.evaluate(cx, node as ES.Expression);
  if (inMessage && !value.every(({ is }) => isPrimitive(is))) throw unsupported(cx, node, 'is an object');
  return partsOf(value);
}

export function lowerThrow(cx: Context, node: ES.ThrowStatement): void {
  const { builder, flow } = cx;
  const place = placeOf(cx, node);
  try {
    const reads = builder.guarded(() => ingredients(cx, node.argument, false));
    flow.throw(place, undefined, reads);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    builder.bail('opaque', undefined, [], place);
  }
}
