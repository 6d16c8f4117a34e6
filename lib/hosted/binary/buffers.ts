/** Node's Buffer methods. Unlike DataView's, they convert no offset, and throw for an integer that does not fit. */
import type { List } from '../primitives';
import type { Coding } from './bytes';
import type { Host } from './host';

type Reader = (offset: unknown) => number;

export function bufferLength(this: Host, buffer: List): number {
  if (this.formOf(buffer) !== 'Uint8Array') this.refuse('is not called on a Buffer');
  return this.lengthOf(buffer);
}

export function bytesInBuffer(this: Host, buffer: List, offset: unknown, size: number): List<number> {
  const length = this.bufferLength(buffer);
  if (typeof offset !== 'number' || !(offset in buffer) || offset + size > length) this.fail(offset);
  return this.view(buffer, this.toInteger(offset), size);
}

export function readFromBuffer(
  this: Host,
  coding: Coding,
  size: number,
  little: boolean,
  buffer: List,
  offset: unknown = 0,
): number | bigint {
  return this.decodeBytes(this.bytesInBuffer(buffer, offset, size), coding, size, little);
}

export function writeToBuffer(
  this: Host,
  coding: Coding,
  size: number,
  little: boolean,
  buffer: List,
  given: unknown,
  offset: unknown = 0,
): number {
  let value: number | bigint;
  if (coding === 'BigInt' || coding === 'BigUint') {
    // Node compares the value before it rejects it, which would run the `valueOf` of an object.
    if (typeof given !== 'bigint') this.fail(+(given as number));
    value = given;
    if (value < (coding === 'BigInt' ? -0x8000_0000_0000_0000n : 0n)) this.fail(value);
    if (value > (coding === 'BigInt' ? 0x7fff_ffff_ffff_ffffn : 0xffff_ffff_ffff_ffffn)) this.fail(value);
  } else {
    value = +(given as number);
    const half = (1 << (4 * size)) * (1 << (4 * size - 1));
    const least = coding === 'Int' ? -half : 0;
    if (coding !== 'Float' && (value < least || value > least + 2 * half - 1)) this.fail(value);
  }
  this.encodeBytes(this.bytesInBuffer(buffer, offset, size), coding, size, little, value);
  return (offset as number) + size;
}

/** `readIntLE` and its like. For 1, 2 and 4 bytes Node calls the methods with these names. */
export function readSizedFromBuffer(
  this: Host,
  coding: Coding,
  little: boolean,
  ofOne: string,
  ofTwo: string,
  ofFour: string,
  buffer: List & Record<string, Reader>,
  offset: unknown,
  size: unknown,
): number | bigint {
  if (offset === undefined) this.fail();
  if (size === 1) return buffer[ofOne](offset);
  if (size === 2) return buffer[ofTwo](offset);
  if (size === 3) return this.readFromBuffer(coding, 3, little, buffer, offset);
  if (size === 4) return buffer[ofFour](offset);
  if (size === 5) return this.readFromBuffer(coding, 5, little, buffer, offset);
  if (size === 6) return this.readFromBuffer(coding, 6, little, buffer, offset);
  this.fail(+(size as number));
}

/** `writeIntLE` and its like. */
export function writeSizedToBuffer(
  this: Host,
  coding: Coding,
  little: boolean,
  buffer: List,
  value: unknown,
  offset: unknown,
  size: unknown,
): number {
  const write = (fixed: number): number =>
    this.writeToBuffer(coding, fixed, little, buffer, value, offset === undefined ? null : offset);
  if (size === 1) return write(1);
  if (size === 2) return write(2);
  if (size === 3) return write(3);
  if (size === 4) return write(4);
  if (size === 5) return write(5);
  if (size === 6) return write(6);
  this.fail(+(size as number));
}

export function fillBuffer(this: Host, buffer: List, value: unknown, start: unknown, end: unknown): List {
  const length = this.bufferLength(buffer);
  if (typeof value === 'string' || typeof value === 'object' || typeof value === 'bigint')
    this.refuse('fills with something other than a number');
  if (start === undefined) return this.fillTyped(buffer, value, 0, length);
  const last = end === undefined ? length : end;
  if (typeof start !== 'number' || !Number.isSafeInteger(start) || start < 0) this.fail(start);
  if (typeof last !== 'number' || !Number.isSafeInteger(last) || last < 0 || last > length) this.fail(last);
  // The largest start that Node takes varies with its version.
  this.giveUpIf(start > length);
  return this.fillTyped(buffer, value, start, last);
}
