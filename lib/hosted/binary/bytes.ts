/** Numbers as runs of bytes, for DataView and Buffer. Each `size` is a constant, so the recursions leave straight code. */
import type { List } from '../primitives';
import type { Host } from './host';

/** How the bytes are read. Only the BigInt kinds and `Float` have 8 of them. */
export type Coding = 'Int' | 'Uint' | 'Float' | 'BigInt' | 'BigUint';

/** One to four bytes, as the low bits of an int32. */
export function readWord(this: Host, bytes: List<number>, at: number, size: number, little: boolean): number {
  if (size === 1) return bytes[at];
  const rest = this.readWord(bytes, at + 1, size - 1, little);
  return little ? bytes[at] | (rest << 8) : (bytes[at] << (8 * size - 8)) | rest;
}

export function writeWord(
  this: Host,
  bytes: List<number>,
  at: number,
  size: number,
  little: boolean,
  word: number,
): void {
  bytes[at] = little ? word : word >> (8 * size - 8);
  if (size > 1) this.writeWord(bytes, at + 1, size - 1, little, little ? word >> 8 : word);
}

/** A constant, since only Buffer has sizes of 5 and 6, and its byte order is one. */
export function bytesOfFirstWord(size: number, little: boolean): number {
  return size <= 4 ? size : size === 8 || little ? 4 : size - 4;
}

export function decodeBytes(
  this: Host,
  bytes: List<number>,
  coding: Coding,
  size: number,
  little: boolean,
): number | bigint {
  const isSigned = coding === 'Int' || coding === 'BigInt';
  const extended = (word: number, count: number): number =>
    isSigned ? (word << (32 - 8 * count)) >> (32 - 8 * count) : word >>> 0;
  const split = this.bytesOfFirstWord(size, little);
  const first = this.readWord(bytes, 0, split, little);
  if (size <= 4) return coding === 'Float' ? this.fromFloatBits(first) : extended(first, size);
  const second = this.readWord(bytes, split, size - split, little);
  const low = (little ? first : second) >>> 0;
  const high = extended(little ? second : first, size - 4);
  if (coding === 'Float') return this.fromWords(high, low);
  return size === 8 ? (BigInt(high) << 32n) | BigInt(low) : high * 2 ** 32 + low;
}

/** The low four bytes come from `low`. The stores rise, which is how a scratch array is seen to be filled. */
export function writeWords(
  this: Host,
  bytes: List<number>,
  size: number,
  little: boolean,
  low: number,
  high: number,
): void {
  if (size <= 4) return this.writeWord(bytes, 0, size, little, low);
  const split = this.bytesOfFirstWord(size, little);
  this.writeWord(bytes, 0, split, little, little ? low : high);
  this.writeWord(bytes, split, size - split, little, little ? high : low);
}

/** Node rounds a fraction down for the fifth and sixth bytes, and towards zero for the others. */
export function encodeBytes(
  this: Host,
  bytes: List<number>,
  coding: Coding,
  size: number,
  little: boolean,
  value: number | bigint,
): void {
  if (typeof value === 'bigint')
    this.writeWords(bytes, size, little, Number(BigInt.asIntN(32, value)), Number(BigInt.asIntN(32, value >> 32n)));
  else if (coding !== 'Float') this.writeWords(bytes, size, little, value | 0, Math.floor(value * 2 ** -32) | 0);
  else if (size === 4) this.writeWords(bytes, size, little, this.floatBits(value), 0);
  else this.writeWords(bytes, size, little, this.lowWord(value), this.highWord(value));
}

export function bytesInDataView(this: Host, view: unknown, offset: unknown, size: number): List<number> {
  const at = this.toInteger(offset);
  if (this.formOf(view) === 'Object') this.refuse('uses a DataView that is held in an array');
  if (this.formOf(view) !== 'DataView' || at < 0 || at + size > this.lengthOf(view)) this.fail();
  return this.view(view, at, size);
}

export function getFromDataView(
  this: Host,
  coding: Coding,
  size: number,
  view: unknown,
  offset: unknown,
  little: unknown,
): number | bigint {
  return this.decodeBytes(this.bytesInDataView(view, offset, size), coding, size, !!little);
}

export function setInDataView(
  this: Host,
  coding: Coding,
  size: number,
  view: unknown,
  offset: unknown,
  value: unknown,
  little: unknown,
): void {
  const converted =
    coding === 'BigInt' || coding === 'BigUint' ? BigInt.asIntN(64, value as bigint) : +(value as number);
  this.encodeBytes(this.bytesInDataView(view, offset, size), coding, size, !!little, converted);
}
