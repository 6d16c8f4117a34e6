/** The addon's part of abreast/upc, and its types. A place is `id, thread, at`: a byte of an object's part on a thread. */
import { addon } from '../addon';

/** As in native/pgas/sync.h. */
export const CALLS = [
  'barrier',
  'sharedArray',
  'allAlloc',
  'allFree',
  'allLockAlloc',
  'atomicDomain',
  'broadcast',
  'scatter',
  'gather',
  'gatherAll',
  'exchange',
  'permute',
  'reduce',
  'prefixReduce',
  'allReduce',
  'spmd',
  'exit',
] as const;
export type Call = (typeof CALLS)[number];

/** As in native/pgas/transport.h. */
export const PATTERNS = ['broadcast', 'scatter', 'gather', 'gatherAll'] as const;

/** These two are as in native/pgas/operators.h. */
export const TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
] as const;
export const OPS = [
  'add',
  'mult',
  'and',
  'or',
  'xor',
  'logAnd',
  'logOr',
  'min',
  'max',
  'sub',
  'get',
  'set',
  'cswap',
] as const;

export type Place = [id: number, thread: number, at: number];
export type Span = [...Place, phase: number, block: number, elemSize: number, count: number];
type Memory = ArrayBufferView;
/** Whether other threads have freed objects that this one may hold. */
type Notice = boolean;

export interface Thread {
  notify(value?: number): void;
  wait(value?: number): Notice;
  barrier(value?: number): Notice;
  fence(): Notice;
  /** A barrier that throws unless all threads make this call with this signature. */
  agree(call: number, signature: Float64Array): Notice;
  /** The same, and `all` gets what the root gave as `mine`, or what each thread did. */
  share(call: number, signature: Float64Array, pattern: number, root: number, mine: Memory, all: Memory): Notice;
  /** Whether collectives go by messages. */
  hasCollectives(): boolean;
  /** Only then: a barrier, after which `mine` is this thread's piece of what thread 0 gave as `all`. */
  scatter(call: number, all: Memory, mine: Memory): Notice;
  /** Wakes the other threads with an error. */
  abort(): void;

  lock(...word: Place): Notice;
  attempt(...word: Place): boolean;
  unlock(...word: Place): void;
  retireLock(...word: Place): void;

  /** Gives an id, or 0 if there is no room. With no `blockBytes`, it is all on this thread. */
  allocate(total: number, blockBytes: number, isPacked: boolean): number;
  /** Collective, and all threads then hold the object. */
  allocateTogether(call: number, signature: Float64Array, ...request: Parameters<Thread['allocate']>): number;
  /** A collective free: each thread forgets the object, as for `release`, and after a barrier one discards it. */
  forget(id: number): void;
  discard(id: number): void;
  /** The owner is -1 for an object with a part on each thread. */
  hold(id: number): [owner: number, offset: number, total: number, blockBytes: number, partBytes: number];
  free(id: number): void;
  /** The object's buffers must have been detached. */
  release(id: number): void;
  /** The held objects that have been freed. */
  retired(): number[];
  /** These give nothing if the transport has no direct address for that memory. */
  mapPart(id: number, thread: number): ArrayBuffer | undefined;
  mapAll(id: number): ArrayBuffer | undefined;
  /** Room for all the parts of a spread object, end to end, in which this thread's is the part itself. */
  mapMirror(id: number): ArrayBuffer | undefined;
  /** Gets or puts stretches of such an image. `bounds` has the start and the end of each, in rising order. */
  transferImage(direction: number, id: number, image: Memory, bounds: Float64Array): void;
  reaches(thread: number): boolean;
  detach(buffer: ArrayBuffer): void;

  get(...args: [...Place, to: Memory, bytes: number, isStrict?: boolean]): void;
  put(...args: [...Place, from: Memory, bytes: number, isStrict?: boolean]): void;
  fill(...args: [...Place, value: number, bytes: number]): void;
  copy(...args: [...Place, ...Place, bytes: number]): void;
  checkSpan(...span: Span): void;
  ownPartOf(...span: Span): [at: number, count: number];
  readSpan(...args: [...Span, to: Memory]): void;
  writeSpan(...args: [...Span, from: Memory]): void;
  relocate(...args: [call: number, ...Place, ...Place, bytes: number, permutation?: Int32Array]): Notice;

  fold(type: number, op: number, values: Memory, result: Memory): void;
  scan(type: number, op: number, values: Memory, width: number): void;
  /** `operands` holds two values, and the first is replaced by the old one. */
  atomic(...args: [...Place, type: number, op: number, operands: Memory]): Notice;
}

export interface Job {
  readonly id: number;
  /** Wakes every thread with an error, and gives the thread that was the first to fail. */
  abort(thread: number): number;
  close(): void;
}

export type Dimensions = [threads: number, block: number, elemSize: number];
export type Fields = [thread: number, phase: number, offset: number];
export type Columns = [thread: Int32Array, phase: Float64Array, offset: Float64Array];

interface Pgas {
  advance(...args: [...Dimensions, count: number, ...(Fields | Columns), steps: Float64Array, ...Columns]): void;
  diff(...args: [...Dimensions, ...Fields, ...Fields]): number;
  diffAll(...args: [...Dimensions, count: number, ...Columns, ...Columns, out: Float64Array]): void;
  countOn(...args: [...Dimensions, thread: number, length: number]): number;
  /** A generic pointer has an `elemSize` of 0. */
  phaseAfterCast(...args: [...Dimensions, ...Fields, block: number, elemSize: number]): number;

  /** A `heapSize` of 0 leaves it to the machine's memory. */
  openJob(threads: number, heapSize: number, sharesMemory: boolean): Job;
  /** `heartbeat` is an empty function that long waits call, so that V8 can terminate this thread. */
  joinJob(id: number, thread: number, heartbeat: () => void): Thread;
}

export const pgas = (): Pgas => (addon() as unknown as { pgas: Pgas }).pgas;
