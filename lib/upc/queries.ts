/** Questions about pointers, arrays, threads and time. */
import { invalidType } from '../errors';
import { pointerOf, SharedArray, type Shared } from './array';
import type { ElementType, LocalOf } from './elements';
import { checkInteger } from './errors';
import { MYTHREAD, self, THREADS } from './identity';
import { Layout } from './layout';
import { viewFrom, type SharedPointer } from './pointer';

export const threadOf = (p: Shared | null): number => (p === null ? 0 : pointerOf('p', p).thread);
export const phaseOf = (p: Shared | null): number => (p === null ? 0 : pointerOf('p', p).phase);
export const addrField = (p: Shared | null): number => (p === null ? 0 : pointerOf('p', p).offset);

export function resetPhase<Type extends ElementType>(p: Shared<Type> | null): SharedPointer<Type> | null {
  return p === null ? null : (pointerOf('p', p).resetPhase() as SharedPointer<Type>);
}

/** The bytes that a thread owns of `totalSize`, in blocks of `nbytes`, which is 0 for indefinite. */
export function affinitySize(totalSize: number, nbytes: number, thread: number): number {
  const layout = new Layout({ threads: THREADS, block: checkInteger('nbytes', nbytes) });
  return layout.affinitySize(thread, checkInteger('totalSize', totalSize));
}

export const blockSizeOf = (p: Shared): number => pointerOf('p', p).block;
export const elemSizeOf = (p: Shared): number => pointerOf('p', p).window.typed().bytes;

/** A bound on the bytes that any thread owns. */
export function localSizeOf(array: SharedArray): number {
  if (!(array instanceof SharedArray)) throw invalidType('array', 'a shared array', array);
  return new Layout({ threads: THREADS, block: array.block, elemSize: elemSizeOf(array) }).localSize(array.length);
}

/** The elements from `p` to the end of its thread's part, on any thread. Null if they are out of direct reach. */
export function cast<Type extends ElementType>(p: Shared<Type> | null): LocalOf<Type> | null {
  return p === null ? null : (viewFrom(pointerOf('p', p)) as LocalOf<Type> | null);
}

export const CASTABLE_ALL_ALLOC = 1;
export const CASTABLE_GLOBAL_ALLOC = 2;
export const CASTABLE_ALLOC = 4;
export const CASTABLE_STATIC = 8;
export const CASTABLE_ALL = 15;

/** Which of a thread's memory `cast` can reach. */
export function threadInfo(thread: number): { guaranteedCastable: number; probablyCastable: number } {
  const isReached = checkInteger('thread', thread, 0, THREADS - 1) === MYTHREAD || self().reaches(thread);
  const castable = isReached ? CASTABLE_ALL : 0;
  return { guaranteedCastable: castable, probablyCastable: castable };
}

export const TICK_MIN = 0;
export const TICK_MAX = Number.MAX_SAFE_INTEGER;

/** Ticks since this thread started. */
export function ticksNow(): number {
  return Math.round(performance.now() * 1e6);
}

export function ticksToNs(ticks: number): number {
  return checkInteger('ticks', ticks);
}
