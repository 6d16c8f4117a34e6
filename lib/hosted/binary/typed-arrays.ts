/** The methods that only typed arrays have. Each loop counts up from zero, which keeps its indices affine. */
import type { List } from '../primitives';
import type { Host } from './host';

/** Zero for anything but a typed array. */
export function bytesPerElement(this: Host, value: unknown): number {
  const form = this.formOf(value);
  if (form === 'Int8Array' || form === 'Uint8Array' || form === 'Uint8ClampedArray') return 1;
  if (form === 'Int16Array' || form === 'Uint16Array') return 2;
  if (form === 'Int32Array' || form === 'Uint32Array' || form === 'Float32Array') return 4;
  return form === 'Float64Array' || this.holdsBigInts(value) ? 8 : 0;
}

export function holdsBigInts(this: Host, array: unknown): boolean {
  return this.formOf(array) === 'BigInt64Array' || this.formOf(array) === 'BigUint64Array';
}

/** ValidateTypedArray. A detached array is an error, and looks like an empty one. */
export function validatedLength(this: Host, array: unknown): number {
  if (this.bytesPerElement(array) === 0) this.fail();
  this.giveUpIf(this.mayBeDetached(array));
  return this.lengthOf(array);
}

/** A position that may count from the end, as one from the start. It may still lie beyond the end. */
export function fromStart(this: Host, position: unknown, length: number): number {
  const whole = this.toInteger(position);
  return whole < 0 ? Math.max(length + whole, 0) : whole;
}

/** Subtracting before clamping lets the analyses see that no row is longer than `end - from`, if the last is cut short. */
export function countUpTo(this: Host, from: number, end: unknown, length: number): number {
  const rest = length - from;
  return end === undefined ? rest : Math.max(Math.min(this.fromStart(end, length) - from, rest), 0);
}

export function fillTyped(this: Host, array: List, value: unknown, start: unknown, end: unknown): List {
  const element = this.holdsBigInts(array) ? BigInt.asIntN(64, value as bigint) : +(value as number);
  const length = this.validatedLength(array);
  const from = this.fromStart(start, length);
  const count = this.countUpTo(from, end, length);
  for (let k = 0; k < count; k++) array[from + k] = element;
  return array;
}

export function subarrayOf(this: Host, array: List, start: unknown, end: unknown): List {
  const length = this.validatedLength(array);
  const from = Math.min(this.fromStart(start, length), length);
  return this.view(array, from, this.countUpTo(from, end, length));
}

/** `backwards` is for a target that starts inside its source. */
export function moveElements(
  target: List,
  to: number,
  source: List,
  from: number,
  count: number,
  backwards: boolean,
): void {
  if (backwards) for (let k = 0; k < count; k++) target[to + count - 1 - k] = source[from + count - 1 - k];
  else for (let k = 0; k < count; k++) target[to + k] = source[from + k];
}

export function copyWithinTyped(this: Host, array: List, target: unknown, start: unknown, end: unknown): List {
  const length = this.validatedLength(array);
  const to = this.fromStart(target, length);
  const from = this.fromStart(start, length);
  const count = Math.min(this.countUpTo(from, end, length), length - to);
  this.moveElements(array, to, array, from, count, to - from > 0);
  return array;
}

export function setTyped(this: Host, target: List, source: List | null | undefined, offset: unknown): void {
  const to = this.toInteger(offset);
  this.byKind(source, (each) => (each === undefined || each === null ? this.fail() : this.setFrom(target, to, each)));
}

export function setFrom(this: Host, target: List, to: number, source: List): void {
  const isPlain = this.formOf(source) === 'Array';
  const sourceBytes = this.bytesPerElement(source);
  if (!isPlain && sourceBytes === 0) this.refuse('copies from something other than an array');
  const count = isPlain ? source.length : this.validatedLength(source);
  if (to < 0 || to + count > this.validatedLength(target)) this.fail();
  if (isPlain) return this.moveElements(target, to, source, 0, count, false);
  if (this.holdsBigInts(target) !== this.holdsBigInts(source)) this.fail();

  const targetBytes = this.bytesPerElement(target);
  const lead = this.addressOf(target) + to * targetBytes - this.addressOf(source);
  // Neither direction is safe for overlapping elements of two sizes, so V8 copies the source first.
  if (targetBytes !== sourceBytes) this.giveUpIf(lead < count * sourceBytes && -lead < count * targetBytes);
  this.moveElements(
    target,
    to,
    source,
    0,
    count,
    targetBytes === sourceBytes && lead > 0 && lead < count * sourceBytes,
  );
}
