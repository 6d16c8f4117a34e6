/** Runs compiled code on the pool, and names the items that it handed back. */
import { types } from 'node:util';
import { addon, type LaunchArguments } from '../addon';
import { CONTROL, MOST_DERIVED, SLOT, undoBytesFor } from '../compiler/frame';
import type { Obstacle } from '../compiler/obstacle';
import { bufferOfView, isResizable, isSharedMemory } from './intrinsics';
import type { Ready } from './kernels';
import { threadsFor, type Loop } from './loop';
import { LaneMemory, longestLaunch, type Update } from './merges';
import { launchMirrored } from './mirrored';
import { settings } from './settings';
import { frame } from './shapes';
import type { Steps } from './steps';
import type { Supervisor } from './supervisor';
import type { Variant } from './variants';

/** A kernel that can bail runs this many items at a time, so that its bitmap does not grow with the range. */
const WINDOW = 1 << 23;
export const NONE = 2 ** 31 - 1;

/** Times are in milliseconds. Waking a worker costs the caller about this much. */
const WORTH_SHARING = 0.008;
const SHORTEST_CHUNK = 0.002;
/** Short enough that the last chunk holds nobody up. */
const LONGEST_CHUNK = 0.2;
const CHUNKS_PER_THREAD = 16;
const BANDS_PER_THREAD = 4;
/** Chunks that are multiples of this share no cache line, even of bytes. */
const ALIGNED_ITEMS = 64;

/** A supervised launch shows its progress, and gives way to others, between chunks. */
const SUPERVISED_CHUNKS_PER_THREAD = 256;

const NO_THREAD: Obstacle = {
  cause: 'no thread could be started for it',
  remedy: 'raise the limits on threads and memory',
};

const control = new Int32Array(frame.buffer, 8 * SLOT.control, 2);
/** A launch takes these for itself, as others may start before it has ended. */
let spareBitmap: Int32Array | undefined;
let spareUndoLog: Uint8Array | undefined;

const heartbeat = (): void => {};

export interface Crew {
  readonly threads: number;
  /** The caller asked for these threads, so even a short loop uses them. */
  readonly insists: boolean;
  readonly openMp: boolean;
}

export function crewOf(loop: Loop, isForced: boolean): Crew {
  const { threads, executor = settings().executor } = loop.options;
  return { threads: threadsFor(loop), insists: isForced || threads !== undefined, openMp: executor === 'openmp' };
}

export interface Launched {
  readonly threads: number;
  /** Every item before this has run, or is in `bailed`. */
  readonly reached: number;
  /** In rising order. */
  readonly bailed: Iterable<number> | undefined;
  /** What the lanes' own copies have to add, in the order of their positions. */
  readonly updates: Update[];
}

function chunkFor(
  { compilation: { lanes, band, inStep }, timePerPosition }: Variant,
  positions: number,
  threads: number,
  isSupervised: boolean,
): number {
  let chunk =
    positions / (threads * (isSupervised && !timePerPosition ? SUPERVISED_CHUNKS_PER_THREAD : CHUNKS_PER_THREAD));
  if (timePerPosition) {
    const fair = Math.min(chunk, LONGEST_CHUNK / timePerPosition);
    chunk = Math.min(Math.max(fair, SHORTEST_CHUNK / timePerPosition), positions / threads);
  }
  if (!isSupervised) chunk = Math.max(chunk, Math.min(band, positions / (threads * BANDS_PER_THREAD)));
  const grain = inStep > 0 && chunk >= inStep ? inStep : chunk >= 4 * ALIGNED_ITEMS ? ALIGNED_ITEMS : lanes;
  return Math.ceil(chunk / grain) * grain;
}

export function* takeBailed(bitmap: Int32Array, first: number, lowest: number, last: number): Generator<number> {
  for (let word = lowest >> 5; word <= last >> 5; word++) {
    for (let bits = bitmap[word]; bits !== 0; bits &= bits - 1) {
      const item = 32 * word + 31 - Math.clz32(bits & -bits);
      if (item <= last) yield first + item;
    }
  }
}

/** Items in V8 may start other loops, so the bitmap is out of use until its last item has been read. */
function* takeAndClear(bitmap: Int32Array, first: number, lowest: number, last: number): Generator<number> {
  yield* takeBailed(bitmap, first, lowest, last);
  spareBitmap = bitmap.fill(0, lowest >> 5);
}

/** The buffers that a task must own in order to run while JavaScript does. Nothing, if that would not keep them safe. */
function pinsFor(views: readonly (ArrayBufferView | undefined)[]): ArrayBuffer[] | undefined {
  const buffers = views.flatMap((view) => (view ? bufferOfView(view) : [])).filter(types.isArrayBuffer);
  // A plain buffer that is shared does not own its memory, which is used again once it has been detached.
  return addon().canPin && !buffers.some((buffer) => isResizable(buffer) || isSharedMemory(buffer))
    ? buffers
    : undefined;
}

/** Gives the milliseconds that it took, summed over the threads, or nothing if it could not start. */
function* runAsTask(
  supervisor: Supervisor,
  given: LaunchArguments,
  views: readonly (ArrayBufferView | undefined)[],
  onDone: (positions: number) => void,
): Steps<number | undefined> {
  const task = new (addon().Task)();
  try {
    const pins = supervisor.isAsync ? pinsFor(views) : undefined;
    if (!task.launch(...given, supervisor.timeLeft, pins)) return undefined;
    const ended = pins && new Promise<void>((resolve) => task.listen(resolve));
    return (yield* supervisor.follow(task, ended, onDone)).cpuTime;
  } finally {
    task.end();
  }
}

function runHere(given: LaunchArguments, openMp: boolean): number {
  const started = performance.now();
  const [code, slots, begin, end, chunk, threads] = given;
  if (!addon().launch(code, slots, begin, end, chunk, threads, openMp, heartbeat))
    throw new Error('The thread was terminated during a loop');
  return (performance.now() - started) * threads;
}

function endOfLaunch(variant: Variant, from: number, end: number): number {
  return Math.min(end, from + (variant.compilation.canBail ? WINDOW : Infinity), from + longestLaunch(variant));
}

/** Gives an obstacle, having run nothing, if there is no thread for it, or its mirrors cannot be fetched. */
export function launch(ready: Ready, from: number, end: number, crew: Crew): Steps<Launched | Obstacle> {
  if (!ready.variant.compilation.mirrored) return launchOnPool(ready, from, end, crew);
  return launchMirrored(ready, from, endOfLaunch(ready.variant, from, end), (...range) => launchOnPool(...range, crew));
}

function* launchOnPool({ variant, reading }: Ready, from: number, end: number, crew: Crew): Steps<Launched | Obstacle> {
  const { compilation, preconditions } = variant;
  const { canBail, logsStores, inOrder, laneMemories } = compilation;
  const { loop, shapes } = reading;
  const { supervisor } = loop;
  const to = endOfLaunch(variant, from, end);
  const scale = preconditions.positionsPerItem;
  const positions = (to - from) * scale;
  const isShort = !crew.insists && positions * (variant.timePerPosition ?? Infinity) < WORTH_SHARING;
  const wanted = inOrder || isShort ? 1 : crew.threads;
  const chunk = chunkFor(variant, positions, wanted, supervisor !== undefined);
  const threads = Math.min(wanted, Math.ceil(positions / chunk));

  let bitmap, undoLog;
  if (canBail) {
    [bitmap, spareBitmap] = [spareBitmap ?? new Int32Array(WINDOW / 32 + 2), undefined];
    control.fill(NONE);
    frame[SLOT.bailed] = addon().addressOf(bitmap);
    frame[SLOT.windowStart] = from;
  }
  if (logsStores) {
    const undoBytes = undoBytesFor(variant.request.target);
    // Pages that are never written cost nothing.
    undoLog =
      spareUndoLog && spareUndoLog.length >= threads * undoBytes ? spareUndoLog : new Uint8Array(threads * undoBytes);
    spareUndoLog = undefined;
    frame[SLOT.undo] = addon().addressOf(undoLog);
  }
  const written = shapes.residentsAmong(compilation.written);
  for (const resident of shapes.residents.values()) resident.useOnHost(written.includes(resident));
  const laneMemory =
    laneMemories.length > 0
      ? new LaneMemory(compilation, shapes, threads, { first: from * scale, count: positions })
      : undefined;

  const own = supervisor ? frame.slice(0, shapes.slots + MOST_DERIVED) : frame;
  const given: LaunchArguments = [variant.code!, own, from * scale, to * scale, chunk, threads];
  let spent;
  if (supervisor) {
    const views = [own, bitmap, undoLog, ...shapes.memories.values(), ...(laneMemory?.views() ?? [])];
    try {
      spent = yield* runAsTask(supervisor, given, views, (done) => supervisor.advance(loop, from + done / scale));
    } finally {
      for (const resident of written) resident.noteWritten('host');
    }
    if (spent === undefined) return NO_THREAD;
    control.set(new Int32Array(own.buffer, 8 * SLOT.control, 2));
  } else spent = runHere(given, crew.openMp);

  spareUndoLog = undoLog ?? spareUndoLog;
  const updates = laneMemory?.finish() ?? [];
  const lowest = bitmap ? control[CONTROL.lowestBailed] : NONE;
  if (lowest === NONE) {
    spareBitmap = bitmap ?? spareBitmap;
    variant.timePerPosition = spent / positions;
    supervisor?.advance(loop, to);
    return { threads, reached: to, bailed: undefined, updates };
  }
  const last = Math.min(control[CONTROL.lastNeeded], to - from - 1);
  return { threads, reached: from + last + 1, bailed: takeAndClear(bitmap!, from, lowest, last), updates };
}
