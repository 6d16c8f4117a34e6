/** Bulk copies. Each is of bytes that are contiguous on one thread: block sizes and phases play no part. */
import { invalidType, invalidValue } from '../errors';
import { pointerOf, type Shared } from './array';
import { checkInteger, upcError } from './errors';
import { self } from './identity';
import { placeOf } from './pointer';

function bytesOf(name: string, local: ArrayBufferView, n: number | undefined): [memory: Uint8Array, n: number] {
  if (!ArrayBuffer.isView(local)) throw invalidType(name, 'a typed array or a DataView', local);
  const { buffer, byteOffset, byteLength } = local;
  const count = n === undefined ? byteLength : checkInteger('n', n);
  if (count > byteLength)
    throw upcError('ERR_UPC_OUT_OF_BOUNDS', `n is ${count}, but ${name} has ${byteLength} bytes`, RangeError);
  return [count === 0 ? new Uint8Array(0) : new Uint8Array(buffer, byteOffset, count), count];
}

export function memcpy(dst: Shared, src: Shared, n: number): void {
  self().copy(...placeOf(pointerOf('dst', dst)), ...placeOf(pointerOf('src', src)), checkInteger('n', n));
}

/** `n` is all of `dst` unless it is given. */
export function memget(dst: ArrayBufferView, src: Shared, n?: number): void {
  self().get(...placeOf(pointerOf('src', src)), ...bytesOf('dst', dst, n));
}

/** `n` is all of `src` unless it is given. */
export function memput(dst: Shared, src: ArrayBufferView, n?: number): void {
  self().put(...placeOf(pointerOf('dst', dst)), ...bytesOf('src', src, n));
}

export function memset(dst: Shared, c: number, n: number): void {
  const byte = checkInteger('c', c, -Number.MAX_SAFE_INTEGER) & 255;
  self().fill(...placeOf(pointerOf('dst', dst)), byte, checkInteger('n', n));
}

/** What a non-blocking copy returns, to be given to `sync`. */
export type Handle = number;

/** UPC lets a non-blocking copy finish at once and return this. Here, every one does. */
export const COMPLETE_HANDLE: Handle = 0;

function withHandle<Args extends unknown[]>(copy: (...args: Args) => void): (...args: Args) => Handle {
  return (...args) => {
    copy(...args);
    return COMPLETE_HANDLE;
  };
}

export const memcpyNb = withHandle(memcpy);
export const memgetNb = withHandle(memget);
export const memputNb = withHandle(memput);
export const memsetNb = withHandle(memset);
export { memcpy as memcpyNbi, memget as memgetNbi, memput as memputNbi, memset as memsetNbi };

/** Whether the copy is done. */
export function syncAttempt(handle: Handle): boolean {
  if (handle !== COMPLETE_HANDLE) throw invalidValue('handle', 'what a non-blocking copy returned', handle);
  return true;
}

export function sync(handle: Handle): void {
  syncAttempt(handle);
}

/** Whether all of this thread's `Nbi` copies are done. */
export function synciAttempt(): boolean {
  return true;
}

export function synci(): void {}
