/**
 * Primitives through which the library tells what it knows about elements. An ordinary read may give `undefined`, and an
 * ordinary write may leave holes, and each kind that an array may hold costs a tag on all of its elements.
 */
import type * as ES from 'estree';
import { numberOf, type Value } from '../../ir/ir';
import type { Sort } from '../../world';
import { known, unsupported, type Call, type Context } from '../context';
import { lengthOfLocal, makeArrayInMemory, mayHaveHoles, MOST_CELLS, replaceLocalElement } from '../locals';
import { readElement, readMember, readProperty, writeElement } from '../members';
import { inBounds } from '../memory';
import { intrinsic } from '../shapes';
import { lengthOfRow, rowOfCaptured } from '../tables';
import { isTypedArray } from '../typed-arrays';
import { ABSENT, literal, narrowed, only, scalar, UNDEFINED, type JsValue, type Row, type Simple } from '../values';
import { argument, nameArgument, numberArgument, onFirst, type Builtins } from './builtin';

const element = onFirst((cx, array, call) => {
  const { builder } = cx;
  const index = numberArgument(cx, call, 1);
  const [value, missing] = isTypedArray(array)
    ? [readMember(cx, call.node, array, scalar(builder, index)), UNDEFINED]
    : [readElement(cx, call.node, array, index), ABSENT];
  const present = narrowed(builder, value, (is) => is !== missing);
  // An array that never holds anything is never read, so any number will do.
  return present.length > 0 ? present : literal(builder, 0);
});

/** The test never fails, as such an array keeps its length. It shows the analyses that the write stays in its row. */
function replaceInRow(cx: Context, node: ES.Node, row: Row, index: Value, value: JsValue): void {
  cx.flow.when(inBounds(cx, index, lengthOfRow(cx, node, row)), () => writeElement(cx, node, row, index, value));
}

function replace(cx: Context, array: Simple, call: Call, value: JsValue): void {
  const index = numberArgument(cx, call, 1);
  if (array.kind === 'local' && array.form === 'Array') replaceLocalElement(cx, call.node, array, index, value);
  else if (array.kind !== 'row' || array.table.root !== undefined) writeElement(cx, call.node, array, index, value);
  else replaceInRow(cx, call.node, array, index, value);
}

const holesPossible = onFirst((cx, array, { node }) => {
  const { builder, findings, world } = cx;
  if (isTypedArray(array)) return literal(builder, false);
  if (array.kind === 'local') return literal(builder, mayHaveHoles(cx, array));
  if (array.kind === 'object' && !findings.roots.has(array.reference)) {
    const length = world.shortLength(array.reference);
    const isHole = (_: unknown, k: number): boolean => world.own(array.reference, String(k)).kind === 'absent';
    if (length !== undefined) return literal(builder, Array.from({ length }, isHole).includes(true));
  }
  const row = array.kind === 'object' ? rowOfCaptured(cx, array) : array;
  // The kinds of a table's elements are surveyed when one is first read.
  readElement(cx, node, row, builder.constant(0));
  return literal(builder, row.kind !== 'row' || row.table.elements!.storage.kinds.some(({ is }) => is === 'absent'));
});

/** Unrolled where an array of that length would be in cells, so that it can stay there. */
const times = (cx: Context, call: Call): JsValue => {
  const { builder } = cx;
  const count = numberArgument(cx, call, 0);
  const [{ is: callee }] = argument(cx, call, 1);
  const round = (k: Value, node = call.node): void => void cx.invoke(cx, { node, callee, args: [scalar(builder, k)] });
  const rounds = numberOf(count) ?? Infinity;
  if (rounds > MOST_CELLS)
    cx.flow.count(
      () => count,
      (k) => round(k),
      call.node,
    );
  else for (let k = 0; k < rounds; k++) round(builder.constant(k), cx.findings.copyOf(call.node, String(k)));
  return literal(builder, undefined);
};

const expectOnlyLength = onFirst((cx, object, { node }) => {
  const isBare =
    object.kind === 'local' &&
    object.prototype === intrinsic(cx, node, 'Object.prototype') &&
    [...object.cells.keys()].every((key) => typeof key === 'symbol' || key === 'length');
  if (!isBare || !cx.world.arraysArePlain())
    throw unsupported(cx, node, 'copies something other than an array or `{ length }`');
});

export const ELEMENT_BUILTINS: Builtins = {
  'this.list': (cx, { node }) => only(cx.builder, makeArrayInMemory(cx, node)),
  'this.element': element,
  'this.setElement': onFirst((cx, array, call) => replace(cx, array, call, argument(cx, call, 2))),
  'this.erase': onFirst((cx, array, call) => {
    // Writing an array back deletes nothing, so V8 makes the holes in one from outside the loop.
    if (array.kind !== 'local') cx.flow.guess(cx.builder.constant(true));
    replace(cx, array.kind === 'object' ? rowOfCaptured(cx, array) : array, call, only(cx.builder, ABSENT));
  }),
  'this.mayHaveHoles': holesPossible,
  'this.expectLength': onFirst((cx, array, call) => {
    if (array.kind === 'local' && lengthOfLocal(cx, array) !== numberArgument(cx, call, 1))
      throw unsupported(cx, call.node, "has a callback that changes the array's length");
  }),
  'this.expectOnlyLength': expectOnlyLength,
  'this.wellKnown': onFirst((cx, object, call) =>
    readProperty(cx, call.node, object, Symbol[nameArgument(call, 1) as 'iterator']),
  ),
  'this.sortVariant': (cx, call) => {
    const variant = cx.world.sortVariant(nameArgument(call, 0) as Sort);
    if (variant === undefined)
      throw unsupported(cx, call.node, 'has a comparator, and this V8 sorts in an unknown way', 'write the sort out');
    return literal(cx.builder, variant);
  },
  'this.times': times,
  'this.byKind': (cx, call) =>
    cx.flow.split(known(cx, call.node, argument(cx, call, 0)), (simple) =>
      cx.invoke(cx, { node: call.node, callee: argument(cx, call, 1)[0].is, args: [only(cx.builder, simple)] }),
    ),
};
