/** `for…of`, spread and array destructuring, over arrays and typed arrays that iterate in the built-in way. */
import type * as ES from 'estree';
import { numberOf, type Value } from '../ir/ir';
import { known, throwAt, unsupported, type Context } from './context';
import { toNumber } from './conversions';
import { FIXED_LENGTHS } from './findings';
import { readMember, readProperty } from './members';
import { isTypedArray, lengthOfTyped } from './typed-arrays';
import { formOf, isNullish, isScalar, literal, NEVER, scalar, type JsValue, type Simple } from './values';

export interface Sequence {
  /** Read afresh for each element, as the built-in iterator does. */
  length(): Value;
  at(index: Value): JsValue;
}

const ITERATORS = new Set(['Array.prototype.values', 'TypedArray.prototype.values']);

export function isArguments(simple: Simple): boolean {
  return simple.kind === 'local' && simple.form === 'Object' && simple.cells.has('callee');
}

export function sequenceOf(cx: Context, node: ES.Node, list: Simple): Sequence {
  return {
    length: () =>
      isTypedArray(list) ? lengthOfTyped(cx, node, list) : toNumber(cx, node, readProperty(cx, node, list, 'length')),
    at: (index) => readMember(cx, node, list, scalar(cx.builder, index)),
  };
}

/** Lowers `use` for each kind of array that the value may be. */
export function iterate(
  cx: Context,
  node: ES.Node,
  value: JsValue,
  use: (sequence: Sequence, list: Simple) => JsValue | void,
): JsValue {
  return cx.flow.split(known(cx, node, value), (list) => {
    if (isNullish(list) || isScalar(list)) return throwAt(cx, node, [{ when: cx.builder.constant(true), is: list }]);
    const usesBuiltin = (): boolean =>
      readProperty(cx, node, list, Symbol.iterator).every(({ is }) => is.kind === 'builtin' && ITERATORS.has(is.name));
    if (!cx.world.arraysArePlain() || !(isArguments(list) || (formOf(list)?.endsWith('Array') && usesBuiltin()))) {
      throw unsupported(cx, node, 'iterates over something other than an array', 'copy it to an array before the loop');
    }
    return use(sequenceOf(cx, node, list), list);
  });
}

function fixedLength(cx: Context, sequence: Sequence, list: Simple): number | undefined {
  const isCapturedArray = list.kind === 'object' && !cx.findings.roots.has(list.reference);
  return isCapturedArray ? cx.world.shortLength(list.reference) : numberOf(sequence.length());
}

/** Lowers `use` for each element: one copy for each if their number is known, and else a loop. */
export function forEachElement(cx: Context, node: ES.SpreadElement, use: (element: JsValue) => void): void {
  iterate(cx, node, cx.evaluate(cx, node.argument), (sequence, list) => {
    const length = fixedLength(cx, sequence, list);
    if (length === undefined) return cx.flow.count(sequence.length, (k) => use(sequence.at(k)), node);
    for (let k = 0; k < length; k++) use(sequence.at(cx.builder.constant(k)));
  });
}

/** All the elements of a sequence whose length is known. */
export function elementsOfSequence(cx: Context, node: ES.Node, sequence: Sequence, list: Simple): JsValue[] {
  const length = fixedLength(cx, sequence, list);
  if (length === undefined && !cx.findings.has(FIXED_LENGTHS)) cx.findings.restartWith(FIXED_LENGTHS);
  if (length === undefined)
    throw unsupported(cx, node, 'spreads an array whose length can vary', 'pass the array itself');
  return Array.from({ length }, (_, k) => sequence.at(cx.builder.constant(k)));
}

/** Evaluates a list of arguments or elements. A hole gives nothing. */
export function evaluateList(
  cx: Context,
  nodes: readonly (ES.Expression | ES.SpreadElement | null)[],
  hole = NEVER,
): JsValue[] {
  return nodes.flatMap((node) => {
    if (node?.type !== 'SpreadElement') return [node ? cx.evaluate(cx, node) : hole];
    const value = cx.evaluate(cx, node.argument);
    if (value.length > 1) throw unsupported(cx, node, 'spreads one of several arrays', 'pass the array itself');
    let elements = [literal(cx.builder, undefined)];
    iterate(cx, node, value, (sequence, list) => void (elements = elementsOfSequence(cx, node, sequence, list)));
    return elements;
  });
}
