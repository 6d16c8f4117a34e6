/** The collectives that move bytes. native/pgas/collectives.cc checks and does them. */
import { invalidType, invalidValue } from '../errors';
import { isShared, pointerOf, type Shared } from './array';
import { agree, together } from './barriers';
import { checkInteger } from './errors';
import { self, THREADS } from './identity';
import { CALLS, type Call } from './native';
import { heed } from './objects';
import { placeOf, spanOf } from './pointer';

export const IN_NOSYNC = 1;
export const IN_MYSYNC = 2;
export const IN_ALLSYNC = 4;
export const OUT_NOSYNC = 8;
export const OUT_MYSYNC = 16;
export const OUT_ALLSYNC = 32;

/** Every collective synchronises fully on both sides, which all the flags allow. */
export function checkFlags(flags: number): void {
  const isOneAtMost = (bits: number): boolean => (bits & (bits - 1)) === 0;
  if (!isOneAtMost(checkInteger('flags', flags, 0, 63) & 7) || !isOneAtMost(flags >> 3))
    throw invalidValue('flags', 'at most one IN flag and one OUT flag', flags);
}

function relocate(call: Call, dst: Shared, src: Shared, nbytes: number, flags: number, perm?: Int32Array): void {
  const [to, from] = [placeOf(pointerOf('dst', dst)), placeOf(pointerOf('src', src))];
  checkFlags(flags);
  heed(together(call).relocate(CALLS.indexOf(call), ...to, ...from, checkInteger('nbytes', nbytes, 1), perm));
}

/** Copies `nbytes` from one thread to each thread's part of `dst`. */
export function broadcast(dst: Shared, src: Shared, nbytes: number, flags = 0): void {
  relocate('broadcast', dst, src, nbytes, flags);
}

/** Copies piece `t` of `src`, which is on one thread, to thread `t`. */
export function scatter(dst: Shared, src: Shared, nbytes: number, flags = 0): void {
  relocate('scatter', dst, src, nbytes, flags);
}

/** Copies thread `t`'s part of `src` to piece `t` of `dst`, which is on one thread. */
export function gather(dst: Shared, src: Shared, nbytes: number, flags = 0): void {
  relocate('gather', dst, src, nbytes, flags);
}

/** Gathers to every thread. */
export function gatherAll(dst: Shared, src: Shared, nbytes: number, flags = 0): void {
  relocate('gatherAll', dst, src, nbytes, flags);
}

/** Copies piece `u` of thread `t` to piece `t` of thread `u`. */
export function exchange(dst: Shared, src: Shared, nbytes: number, flags = 0): void {
  relocate('exchange', dst, src, nbytes, flags);
}

function permutationOf(perm: unknown): Int32Array {
  if (isShared(perm)) {
    const start = pointerOf('perm', perm);
    if (start.type !== Int32Array) throw invalidType('The element type of perm', 'Int32Array', start.type);
    // Other threads may be writing it until they arrive.
    agree('permute');
    const targets = new Int32Array(THREADS);
    self().readSpan(...spanOf(start, THREADS), targets);
    return targets;
  }
  if (!(Array.isArray(perm) || ArrayBuffer.isView(perm)) || (perm as number[]).length !== THREADS)
    throw invalidType('perm', `a shared or local array of ${THREADS} thread numbers`, perm);
  return Int32Array.from(perm as number[], (target, k) => checkInteger(`perm[${k}]`, target, 0, 2 ** 31 - 1));
}

/** Copies thread `t`'s part of `src` to thread `perm[t]`'s part of `dst`. */
export function permute(dst: Shared, src: Shared, perm: Shared | ArrayLike<number>, nbytes: number, flags = 0): void {
  relocate('permute', dst, src, nbytes, flags, permutationOf(perm));
}
