/** Columns are copied back one at a time, so the keys that a loop adds to a row must come in an order that is known. */
import type { Value } from '../ir/ir';
import type { Field } from '../transfers';
import type { Memory } from '../world';
import type { Context } from './context';
import { isScalar, scalar, type Row } from './values';

function isOnlyRead({ findings }: Context, array: Memory): boolean {
  return findings.tables
    .flatMap(({ columns, elements }) => [...columns.values(), ...(elements ? [elements] : [])])
    .some(({ isWritten, storage }) => !isWritten && storage.kinds.some(({ parts }) => parts.includes(array)));
}

/** The builder does not share two loads with a store between them, even if it is to another column. */
function isSameRow(cx: Context, a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.op !== 'load' || b.op !== 'load' || a.detail.array !== b.detail.array) return false;
  return isOnlyRead(cx, a.detail.array!) && isSameRow(cx, a.args[0], b.args[0]);
}

export function noteWrite(cx: Context, row: Row, field: Field): void {
  const { builder, flow, item } = cx;
  const precedes = (other: Field): boolean =>
    flow.read(item.lastRowOf(other)).every(({ is }) => isScalar(is) && isSameRow(cx, is.value, row.value));
  field.follows = (field.follows ?? [...row.table.columns.values()]).filter(precedes);
  if (!precedes(field)) flow.write(item.lastRowOf(field), scalar(builder, row.value));
}
