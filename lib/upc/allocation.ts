import { aBoolean, checkFields, type Checks } from '../dispatch/checks';
import { pointerOf, SharedArray, type Shared } from './array';
import { agree, packed, together } from './barriers';
import { elementOf, type ElementType } from './elements';
import { checkInteger, checkProduct, upcError } from './errors';
import { MYTHREAD, self, THREADS } from './identity';
import { CALLS, type Call, type Thread } from './native';
import { fence, SharedObject } from './objects';
import { GENERIC, placeOf, pointerTo, type SharedPointer } from './pointer';
import { blockSizeFor, checkBlock, checkShape, lengthOfShape, type Block } from './shapes';

export interface SharedArrayOptions {
  /** The default is 1. */
  block?: Block;
  /** Whether `get` and `set` are strict. */
  strict?: boolean;
}

const CHECKS: Checks<SharedArrayOptions> = { block: checkBlock, strict: aBoolean };

/** Smaller parts get a cache line each, as they are mostly a counter for each thread. */
const LEAST_PACKED = 64;

export function outOfMemory(what: string): Error {
  return upcError('ERR_UPC_OUT_OF_MEMORY', `The shared heap has no room for ${what}`);
}

/** Thread 0 allocates, and all get the object. They hold it before any returns, so none can free it too soon. */
export function allocateTogether(
  call: Call,
  signature: readonly number[],
  ...request: Parameters<Thread['allocate']>
): SharedObject | undefined {
  const id = together(call).allocateTogether(CALLS.indexOf(call), packed(signature), ...request);
  const object = id === 0 ? undefined : SharedObject.of(id);
  fence();
  return object;
}

export function freeTogether(call: Call, object: SharedObject | undefined): void {
  agree(call, [object?.id ?? 0]);
  if (!object) return;
  // Every thread has now heard of any earlier free.
  object.checkNotFreed();
  object.forget();
  agree(call);
  if (MYTHREAD === 0) self().discard(object.id);
  agree(call);
}

/** Collective. Makes an array of zeros, dealt out to the threads in blocks. */
export function sharedArray<Type extends ElementType>(
  type: Type,
  lengthOrShape: number | readonly number[],
  options: SharedArrayOptions = {},
): SharedArray<Type> {
  const element = elementOf('type', type);
  const shape = checkShape('lengthOrShape', lengthOrShape);
  const length = lengthOfShape(shape);
  const { block: given = 1, strict = false } = checkFields('options', options, CHECKS);
  const block = blockSizeFor(given, length, THREADS);
  const total = checkProduct("The array's size", length, element.bytes);
  const blockBytes = checkProduct("A block's size", block, element.bytes);
  // With one block on each thread and no padding, the parts lie in index order.
  const isPacked = length <= block * THREADS && Math.min(total, blockBytes) >= LEAST_PACKED;
  const object = allocateTogether('sharedArray', [element.code, block, ...shape], total, blockBytes, isPacked);
  if (!object) throw outOfMemory(`an array of ${total} bytes`);
  return new SharedArray(object.windowOf(element, 0, strict), length, shape, block);
}

function startOf(object: SharedObject | undefined): SharedPointer | null {
  return object ? pointerTo(object, GENERIC, 0, object.home) : null;
}

function allocateAlone(total: number, blockBytes: number): SharedPointer | null {
  const id = total && self().allocate(total, blockBytes, false);
  return id === 0 ? null : startOf(SharedObject.of(id));
}

function totalOf(nblocks: number, nbytes: number): number {
  return checkProduct("The object's size", checkInteger('nblocks', nblocks), checkInteger('nbytes', nbytes));
}

/** Collective. All threads get one generic pointer to `nblocks` blocks of zeros, or null if there is no room. */
export function allAlloc(nblocks: number, nbytes: number): SharedPointer | null {
  const total = totalOf(nblocks, nbytes);
  if (total > 0) return startOf(allocateTogether('allAlloc', [nblocks, nbytes], total, nbytes, false));
  agree('allAlloc', [nblocks, nbytes]);
  return null;
}

/** The same, called by one thread. */
export function globalAlloc(nblocks: number, nbytes: number): SharedPointer | null {
  return allocateAlone(totalOf(nblocks, nbytes), nbytes);
}

/** Shared memory that is all on this thread. */
export function alloc(nbytes: number): SharedPointer | null {
  return allocateAlone(checkInteger('nbytes', nbytes), 0);
}

function objectAt(p: Shared | null): SharedObject | undefined {
  if (p === null) return undefined;
  const pointer = pointerOf('p', p);
  const [, thread, at] = placeOf(pointer);
  const { object } = pointer.window;
  if (object.isLive && (thread !== object.home || at !== 0))
    throw upcError('ERR_UPC_INVALID_FREE', 'Only a pointer to the start of an object can be freed');
  return object;
}

/** Called by any one thread. */
export function free(p: Shared | null): void {
  objectAt(p)?.free();
}

/** Collective. */
export function allFree(p: Shared | null): void {
  freeTogether('allFree', objectAt(p));
}
