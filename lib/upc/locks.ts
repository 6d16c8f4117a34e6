import { inspect } from 'node:util';
import { invalidType } from '../errors';
import { allocateTogether, freeTogether, outOfMemory } from './allocation';
import { defineHandle } from './elements';
import { self } from './identity';
import type { Place } from './native';
import { fence, heed, SharedObject } from './objects';

const LOCK_BYTES = 4;

export class Lock {
  /** @internal */
  readonly word: Place;

  /** @internal */
  constructor(readonly object: SharedObject) {
    this.word = [object.id, object.home, 0];
  }

  lock(): void {
    heed(self().lock(...this.word));
  }

  /** Takes the lock if it is free, and says whether it did. */
  attempt(): boolean {
    const isTaken = self().attempt(...this.word);
    if (isTaken) fence();
    return isTaken;
  }

  unlock(): void {
    self().unlock(...this.word);
  }

  [inspect.custom](): string {
    return `Lock(${this.object.id})`;
  }
}

/** Two handles to one lock are the same object. */
const handles = new WeakMap<SharedObject, Lock>();

function lockOf(object: SharedObject | undefined): Lock {
  if (!object) throw outOfMemory('a lock');
  if (!handles.has(object)) handles.set(object, new Lock(object));
  return handles.get(object)!;
}

defineHandle<Lock>(
  'Lock',
  Lock,
  1,
  ({ object }) => [object.id],
  ([id]) => lockOf(SharedObject.of(id)),
);

function checkLock(given: unknown): Lock {
  if (!(given instanceof Lock)) throw invalidType('lock', 'a lock', given);
  return given;
}

/** Collective. All threads get the same lock. */
export function allLockAlloc(): Lock {
  return lockOf(allocateTogether('allLockAlloc', [], LOCK_BYTES, 0, false));
}

/** A new lock, which other threads can get from a `sharedArray(Lock, n)`. */
export function globalLockAlloc(): Lock {
  const id = self().allocate(LOCK_BYTES, 0, false);
  return lockOf(id === 0 ? undefined : SharedObject.of(id));
}

/** Called by any one thread, whether or not the lock is held. */
export function lockFree(given: Lock | null): void {
  if (given === null) return;
  const { object, word } = checkLock(given);
  if (object.isLive) self().retireLock(...word);
  object.free();
}

/** Collective. */
export function allLockFree(given: Lock | null): void {
  freeTogether('allFree', given === null ? undefined : checkLock(given).object);
}

export const lock = (given: Lock): void => checkLock(given).lock();
export const lockAttempt = (given: Lock): boolean => checkLock(given).attempt();
export const unlock = (given: Lock): void => checkLock(given).unlock();
