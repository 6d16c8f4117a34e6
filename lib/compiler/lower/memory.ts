/** Loads and stores of single elements, with no checks but the guard that they are given. */
import type * as ES from 'estree';
import type { Value } from '../ir/ir';
import type { Memory } from '../world';
import { placeOf, type Context } from './context';

export function load(
  cx: Context,
  node: ES.Node,
  array: Memory,
  index: Value,
  guard = cx.builder.constant(true),
): Value {
  const type = array.element.kind === 'bigint' ? 'bigint' : 'number';
  // The builder may reuse an earlier load, which leaves no trace of this one.
  cx.item.contacts++;
  return cx.builder.value('load', type, [index, guard], { array, place: placeOf(cx, node) });
}

/** The value must be one that the element holds exactly, or an int32 for an integer element. */
export function store(
  cx: Context,
  node: ES.Node,
  array: Memory,
  index: Value,
  value: Value,
  guard = cx.builder.constant(true),
): void {
  cx.builder.store({ array, index, values: [value], guard, place: placeOf(cx, node) });
}

export function inBounds({ builder }: Context, index: Value, length: Value): Value {
  return builder.value('inBounds', 'bool', [index, length]);
}

export function plus({ builder }: Context, offset: Value, index: Value): Value {
  return offset.detail.constant === 0 ? index : builder.binary('add', offset, index);
}
