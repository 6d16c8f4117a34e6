/** An error is V8's to make. All that is needed here is what V8 will read on its way to it. */
import type * as ES from 'estree';
import type { Value } from '../ir/ir';
import type { Captured } from '../world';
import { known, placeOf, restrict, type Call, type Context } from './context';
import { makeObject, readCell, writeCell } from './locals';
import { isPrimitive, isString, literal, only, partsOf, UNDEFINED, type JsValue, type Simple } from './values';

export const ERROR_CLASSES = [
  'Error',
  'RangeError',
  'TypeError',
  'SyntaxError',
  'ReferenceError',
  'EvalError',
  'URIError',
];

const UNBUILT = { cause: 'reads the text of an error', remedy: 'give the error a field to test' };

/** What the message was made from is kept with the error, under this name. */
const READS = '#reads';

/**
 * Evaluates the parts of a message without joining them, which would cost code that never runs. An object in a message
 * could run any code.
 */
export function ingredients(cx: Context, node: ES.Node): Value[] {
  const all = (parts: readonly ES.Node[]): Value[] => parts.flatMap((part) => ingredients(cx, part));
  if (node.type === 'TemplateLiteral') return all(node.expressions);
  if (node.type === 'BinaryExpression' && node.operator === '+' && isMessage(node)) return all([node.left, node.right]);
  const value = cx.evaluate(cx, node as ES.Expression);
  return partsOf(restrict(cx, node, value, (is) => !isPrimitive(is) && 'puts an object in a message'));
}

export function isMessage(node: ES.Node): boolean {
  if (node.type === 'BinaryExpression') return node.operator === '+' && (isMessage(node.left) || isMessage(node.right));
  return node.type === 'TemplateLiteral' || (node.type === 'Literal' && typeof node.value === 'string');
}

/** An error that a `catch` can test and a `throw` can pass on, but that cannot be stored. */
export function makeError(cx: Context, { node, args: [message] }: Call, prototype: Captured): JsValue {
  const { builder } = cx;
  const error = makeObject(cx, node, prototype);
  const unbuilt = only(builder, { kind: 'unknown', obstacle: UNBUILT });
  writeCell(cx, node, error, 'stack', unbuilt);
  writeCell(cx, node, error, 'cause', unbuilt);
  if (message?.some(({ is }) => is !== UNDEFINED)) {
    const usable = message.filter(({ is }) => is.kind !== 'unknown');
    restrict(cx, node, usable, (is) => !isPrimitive(is) && 'puts an object in a message');
    writeCell(cx, node, error, 'message', message.every(({ is }) => isString(is)) ? message : unbuilt);
    writeCell(cx, node, error, READS, message);
  }
  error.isVague = true;
  return only(builder, error);
}

/** What V8 reads to make a value. */
function readsOf(cx: Context, value: JsValue, seen = new Set<Simple>()): Value[] {
  return value.flatMap((held) => {
    const { is } = held;
    if (is.kind !== 'local' || seen.has(is)) return partsOf([held]);
    seen.add(is);
    return [
      held.when,
      ...[...is.cells.keys()]
        .filter((key) => typeof key === 'string')
        .flatMap((key) => readsOf(cx, readCell(cx, is, key), seen)),
    ];
  });
}

export function lowerThrow(cx: Context, node: ES.ThrowStatement): void {
  const { builder, flow } = cx;
  const { argument } = node;
  const reads: Value[] = [];
  const evaluatePart = (part: ES.Node): JsValue => {
    if (!isMessage(part) || part.type === 'Literal' || flow.handlers.length > 0)
      return cx.evaluate(cx, part as ES.Expression);
    reads.push(...ingredients(cx, part));
    return literal(builder, '');
  };
  const thrown = flow.perhaps(() => {
    const isPlainNew = argument.type === 'NewExpression' && argument.callee.type === 'Identifier';
    const callees = isPlainNew ? known(cx, node, cx.evaluate(cx, argument.callee as ES.Identifier)) : [];
    const isBuiltin =
      callees.length === 1 && callees[0].is.kind === 'builtin' && ERROR_CLASSES.includes(callees[0].is.name);
    if (!isPlainNew || !isBuiltin) return evaluatePart(argument);
    const args = argument.arguments.map(evaluatePart);
    return cx.invoke(cx, { node: argument, callee: callees[0].is, target: callees[0].is, args });
  });
  flow.throw(placeOf(cx, node), undefined, [...reads, ...readsOf(cx, thrown)], thrown);
}
