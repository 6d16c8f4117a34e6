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

export function decodeBytes(
  this: Host,
  bytes: List<number>,
  coding: Coding,
  size: number,
  little: boolean,
): number | bigint {
  const topSize = size > 4 ? size - 4 : size;
  const top = this.readWord(bytes, little ? size - topSize : 0, topSize, little);
  const spare = 32 - 8 * topSize;
  const high = coding === 'Int' || coding === 'BigInt' ? (top << spare) >> spare : top >>> 0;
  if (size <= 4) return coding === 'Float' ? this.fromFloatBits(top) : high;
  const low = this.readWord(bytes, little ? 0 : topSize, 4, little);
  if (coding === 'Float') return this.fromWords(top, low);
  return size === 8 ? (BigInt(high) << 32n) | BigInt(low >>> 0) : high * 2 ** 32 + (low >>> 0);
}

/** The low four bytes come from `low`, and any others from `high`. */
export function writeWords(
  this: Host,
  bytes: List<number>,
  size: number,
  little: boolean,
  low: number,
  high: number,
): void {
  if (size <= 4) return this.writeWord(bytes, 0, size, little, low);
  this.writeWord(bytes, little ? 0 : size - 4, 4, little, low);
  this.writeWord(bytes, little ? 4 : 0, size - 4, little, high);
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
