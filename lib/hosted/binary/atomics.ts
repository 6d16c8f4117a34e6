/**
 * No other thread can see an array that is not shared, so there `Atomics` are plain loads and stores. The compiler then
 * treats them as it does `counts[bin]++`.
 */
import type { List } from '../primitives';
import type { Host } from './host';

/** ValidateAtomicAccessOnIntegerTypedArray. */
export function atomicIndex(this: Host, array: List, index: unknown): number {
  const form = this.formOf(array);
  const at = this.toInteger(index);
  const isOther = form === 'Uint8ClampedArray' || form === 'Float32Array' || form === 'Float64Array';
  if (isOther || !ArrayBuffer.isView(array) || this.bytesPerElement(array) === 0 || !(at in array)) this.fail();
  return at;
}

/** The low bits of a value, which are all that an element keeps. A BigInt goes through the same code as a number. */
export function atomicOperand(this: Host, array: List, value: unknown): number {
  return this.holdsBigInts(array) ? (BigInt.asIntN(64, value as bigint) as never) : (value as number) | 0;
}

export function updateAtomically(
  this: Host,
  update: 'add' | 'sub' | 'and' | 'or' | 'xor' | 'exchange',
  array: List<number>,
  index: unknown,
  value: unknown,
): number {
  const operand = this.atomicOperand(array, value);
  const at = this.atomicIndex(array, index);
  if (this.isShared(array)) return this.atomically(array, update, at, operand);
  const old = array[at];
  if (update === 'add') array[at] = old + operand;
  else if (update === 'sub') array[at] = old - operand;
  else if (update === 'and') array[at] = old & operand;
  else if (update === 'or') array[at] = old | operand;
  else if (update === 'xor') array[at] = old ^ operand;
  else array[at] = operand;
  return old;
}

export function compareExchange(
  this: Host,
  array: List<number>,
  index: unknown,
  expected: unknown,
  value: unknown,
): number {
  const wanted = this.atomicOperand(array, expected);
  const operand = this.atomicOperand(array, value);
  const at = this.atomicIndex(array, index);
  if (this.isShared(array)) return this.atomically(array, 'compareExchange', at, operand, wanted);
  const old = array[at];
  const differs = this.holdsBigInts(array)
    ? this.atomicOperand(array, old ^ wanted)
    : (old ^ wanted) << (32 - 8 * this.bytesPerElement(array));
  if (!differs) array[at] = operand;
  return old;
}

export function loadAtomically(this: Host, array: List, index: unknown): unknown {
  const at = this.atomicIndex(array, index);
  return this.isShared(array) ? this.atomically(array, 'load', at) : array[at];
}

/** Gives the whole value, and not what the element keeps of it. */
export function storeAtomically(this: Host, array: List<number>, index: unknown, value: unknown): number | bigint {
  this.updateAtomically('exchange', array, index, value);
  return this.holdsBigInts(array) ? BigInt(value as bigint) : this.toInteger(value);
}
