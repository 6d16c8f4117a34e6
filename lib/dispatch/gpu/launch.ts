/** Runs compiled code on the GPU: moves what it reads there, a stage at a time, and what it writes back. */
import { addon } from '../../addon';
import { BLOCK_THREADS, ITEMS_PER_THREAD } from '../../compiler/emit/gpu';
import { CONTROL, MOST_DERIVED, SLOT, undoBytesFor } from '../../compiler/frame';
import type { Obstacle } from '../../compiler/obstacle';
import { mapFootprint } from '../../compiler/passes/footprints';
import type { Memory } from '../../compiler/world';
import { bufferOfView, bytesOf, isSharedMemory } from '../intrinsics';
import type { Ready } from '../kernels';
import { NONE, takeBailed, type Launched } from '../launch';
import { log } from '../log';
import { LaneMemory, longestLaunch } from '../merges';
import { frame } from '../shapes';
import type { Steps } from '../steps';
import type { Variant } from '../variants';
import { Courier } from './courier';
import { GPU_TARGET } from './device';
import {
  layOut,
  movesOf,
  rowOf,
  sizeOf,
  stagesOf,
  union,
  without,
  type Access,
  type Interval,
  type Moves,
  type Region,
} from './moves';

/** Short items have no polls, so a launch is kept to this much work: a few milliseconds, where it must be stoppable. */
const MOST_STOPPABLE_WORK = 2 ** 36;
const MOST_POSITIONS = 2 ** 30;
/** A bitmap has a bit for each. */
const MOST_BAILING_ITEMS = 2 ** 27;
/** The host merges each thread's copies, which must stay a small part of the work. */
const ITEMS_PER_MERGED_ELEMENT = 256;
const MOST_LANE_BYTES = 2 ** 30;
/** A range that needs more memory than this is streamed, if that helps. */
const USUAL_BYTES = 2 ** 32;
/** A stage of a pipeline moves about this much, and has enough items to fill the GPU. */
const STAGE_BYTES = 16 << 20;
const LEAST_STAGE = 1 << 19;
const MOST_STAGES = 64;
const REPORTED_PARTS = 16;
/** Bytes a millisecond over the bus, and the milliseconds of a launch that is waited for. */
const BUS_SPEED = 25e6;
const LATENCY = 0.03;

const TOO_LARGE: Obstacle = {
  cause: "its data does not fit the GPU's memory, and cannot be streamed",
  remedy: 'run it on parts of the data',
};
const SHARED_GAPS: Obstacle = {
  cause: 'it writes some elements of shared memory, whose others another thread may be writing',
  remedy: 'write to an array that is not shared',
};
const SLOW_BUS: Obstacle = {
  cause: 'moving its data would take longer than the CPU needs',
  remedy: 'keep the data on the GPU with toDevice',
};

const wholeOf = (view: ArrayBufferView): Interval => {
  const start = addon().addressOf(view);
  return { start, end: start + bytesOf(view) };
};

/** For threads that need no memory of their own. Light items share the cost of starting one, if the GPU stays full. */
function blocksFor({ compilation }: Variant, positions: number): number {
  const each = compilation.gpu!.isLight && positions >= LEAST_STAGE * ITEMS_PER_THREAD ? ITEMS_PER_THREAD : 1;
  return Math.ceil(positions / each / BLOCK_THREADS);
}

/** All that it needs of the frame and the preconditions is read on construction, before any break. */
class GpuLaunch {
  private readonly frame: Float64Array;
  private readonly accesses: Access[];
  private readonly space: { start: number; count: number }[];
  private readonly scale: number;
  private readonly mostBlocks: number;
  private readonly laneMemory: LaneMemory | undefined;
  /** By slot. The first go both ways, whole. The arenas come back as far as they were filled. */
  private readonly merged = new Map<number, Interval>();
  private readonly arenas = new Map<number, Interval>();
  /** By slot: the bytes of memory that the host never sees. */
  private readonly own = new Map<number, number>();

  constructor(
    private readonly ready: Ready,
    private readonly from: number,
    private to: number,
  ) {
    const { variant, reading } = ready;
    const { compilation, preconditions, lowered } = variant;
    const { shapes } = reading;
    const read = preconditions.read.bind(preconditions);
    this.scale = preconditions.positionsPerItem;
    const stoppable = reading.loop.supervisor?.mayStop ? MOST_STOPPABLE_WORK / compilation.gpu!.unpolledWork : Infinity;
    this.to = Math.min(to, from + Math.ceil(Math.min(MOST_POSITIONS, stoppable) / this.scale));
    this.space = compilation.gpu!.space.map(({ start, count }) => ({ start: read(start), count: read(count) }));
    this.accesses = compilation
      .gpu!.traffic.filter(({ array }) => !shapes.residents.has(array.addressSlot))
      .map((traffic) => {
        const { addressSlot: slot, element } = traffic.array;
        return { ...traffic, ...mapFootprint(traffic, read), slot, address: frame[slot], bytes: element.bytes };
      });

    const lengthOf = (memory: Memory): number => memory.capacity ?? frame[memory.lengthSlot];
    const merging = compilation.merges.flatMap(({ copy, stamps }) => (stamps ? [copy, stamps] : [copy]));
    const hidden = compilation.laneMemories.filter((memory) => !merging.includes(memory));
    const perThread = new Map(hidden.map((memory) => [memory.addressSlot, lengthOf(memory) * memory.element.bytes]));
    if (compilation.logsStores) perThread.set(SLOT.undo, undoBytesFor(GPU_TARGET));
    const positions = (this.to - from) * this.scale;
    const mostThreads = Math.min(
      positions,
      MOST_LANE_BYTES / [...perThread.values()].reduce((a, b) => a + b, 0),
      positions / ITEMS_PER_MERGED_ELEMENT / merging.reduce((sum, memory) => sum + lengthOf(memory), 0),
    );
    // An endless item must not keep the block of a lower one, which throws, from ever starting.
    const mustAllRun = merging.length + perThread.size > 0 || (compilation.canBail && compilation.gpu!.hasLongLoops);
    const spread = mustAllRun ? addon().gpu.residentBlocks(variant.code!) : blocksFor(variant, positions);
    this.mostBlocks = Math.max(1, Math.min(Math.ceil(mostThreads / BLOCK_THREADS), spread));

    const threads = this.mostBlocks * BLOCK_THREADS;
    for (const [slot, bytes] of perThread) this.own.set(slot, bytes * threads);
    if (compilation.canBail) this.own.set(SLOT.control, 8).set(SLOT.bailed, 4 * this.bitmapWords());
    this.laneMemory =
      merging.length > 0
        ? new LaneMemory({ ...compilation, laneMemories: merging, lanes: threads }, shapes, 1)
        : undefined;
    [...(this.laneMemory?.views() ?? [])].forEach((view, k) => this.merged.set(merging[k].addressSlot, wholeOf(view)));
    for (const memory of lowered.transfers.arenas) {
      const list = memory === lowered.transfers.arenaCursor ? this.merged : this.arenas;
      list.set(memory.addressSlot, wholeOf(shapes.memories.get(memory.addressSlot)!));
    }
    frame[SLOT.windowStart] = from;
    this.frame = frame.slice(0, shapes.slots + MOST_DERIVED);
  }

  /** `timeOnCpu` is what moving the data must not exceed. */
  *run(courier: Courier, timeOnCpu: number): Steps<Launched | Obstacle> {
    const { variant, reading } = this.ready;
    const { shapes } = reading;
    const placed = this.place(courier, timeOnCpu);
    if ('cause' in placed) return placed;
    courier.queue.take(variant.code!);
    for (const resident of shapes.residents.values()) yield* resident.useOnGpu(courier);
    try {
      return yield* this.runStages(courier, placed.regions, placed.moves);
    } finally {
      for (const resident of shapes.residentsAmong(variant.compilation.written)) resident.noteWritten('gpu', courier);
    }
  }

  private *runStages(courier: Courier, regions: readonly Region[], moves: Moves): Steps<Launched> {
    const { from, scale } = this;
    const { variant, reading } = this.ready;
    const { compilation } = variant;
    const { supervisor } = reading.loop;
    const onGpu = (host: number): number => host + regions.findLast(({ start }) => start <= host)!.shift;
    const upload = ({ start, end }: Interval): Steps => courier.upload(onGpu(start), start, end - start);
    const download = ({ start, end }: Interval): void => courier.download(start, onGpu(start), end - start);

    for (const interval of this.merged.values()) yield* upload(interval);
    if (compilation.canBail) {
      courier.queue.fill(this.frame[SLOT.control], NONE, 2);
      courier.queue.fill(this.frame[SLOT.bailed], 0, this.bitmapWords());
    }
    const mayBeLong = compilation.gpu!.hasLongLoops || supervisor !== undefined;
    for (const stage of this.stages(moves)) {
      for (const interval of stage.uploads) yield* upload(interval);
      const blocks = this.laneMemory || this.own.size > 0 ? this.mostBlocks : blocksFor(variant, stage.to - stage.from);
      // An array may have been disposed of during a break.
      for (const [slot, resident] of reading.shapes.residents) this.frame[slot] = resident.address;
      courier.queue.launch(compilation.gpu!.parameters, this.frame, stage.from, stage.to, blocks, mayBeLong);
      stage.downloads.forEach(download);
    }
    const threads = Math.min(this.mostBlocks * BLOCK_THREADS, (this.to - from) * scale);
    const control = Int32Array.of(NONE, NONE);
    if (compilation.canBail) courier.download(addon().addressOf(control), this.frame[SLOT.control], 8);
    this.merged.forEach(download);
    yield* courier.settle();
    this.filledArenas().forEach(download);
    const bitmap = control[CONTROL.lowestBailed] === NONE ? undefined : new Int32Array(this.bitmapWords());
    if (bitmap) courier.download(addon().addressOf(bitmap), this.frame[SLOT.bailed], bitmap.byteLength);
    yield* courier.settle();

    const updates = this.laneMemory?.finish() ?? [];
    const last = Math.min(control[CONTROL.lastNeeded], this.to - from - 1);
    const bailed = bitmap && takeBailed(bitmap, from, control[CONTROL.lowestBailed], last);
    if (!bailed) supervisor?.advance(reading.loop, this.to);
    return { threads, reached: from + last + 1, bailed, updates };
  }

  private bitmapWords(): number {
    return Math.ceil((this.to - this.from) / 32) + 2;
  }

  private movesUpTo(to: number, from = this.from * this.scale): Moves {
    return movesOf(this.accesses, this.space, from, to, !this.ready.variant.compilation.canBail);
  }

  /** Finds room on the GPU, for as much of the range as fits, and points the frame there. */
  private place(courier: Courier, timeOnCpu: number): { regions: Region[]; moves: Moves } | Obstacle {
    const { frame, from, scale } = this;
    const layoutFor = (to: number) => {
      const moves = this.movesUpTo(to * scale);
      const hulls = new Map(
        [...moves.hulls, ...this.merged, ...this.arenas].filter(([, { start, end }]) => start < end),
      );
      return {
        to,
        moves,
        hulls,
        ...layOut(
          [...hulls.values()],
          [...hulls.keys()].map((slot) => frame[slot]),
        ),
      };
    };
    const ownBytes = [...this.own.values()].reduce((sum, bytes) => sum + padded(bytes), 0);
    const row = Math.max(rowOf(this.space) / scale, 1);
    let layout = layoutFor(this.to);
    const traffic = sizeOf(layout.moves.uploads) + sizeOf(layout.moves.downloads);
    if (LATENCY + traffic / BUS_SPEED > timeOnCpu) return SLOW_BUS;
    if (this.writesSharedGaps(layout.moves)) return SHARED_GAPS;
    let base: number | undefined = 0;
    while (layout.bytes + ownBytes > 0) {
      const half = (): typeof layout => layoutFor(from + Math.ceil((layout.to - from) / 2 / row) * row);
      const shrinks = (): boolean => half().to < layout.to && half().bytes < 0.75 * layout.bytes;
      if (layout.bytes <= USUAL_BYTES || !shrinks()) {
        if ((base = courier.room(layout.bytes + ownBytes)) !== undefined) break;
        if (!(half().to < layout.to && half().bytes < 0.95 * layout.bytes)) return TOO_LARGE;
      }
      layout = half();
    }
    log(
      '%d bytes move between the host and the GPU, for %d items',
      sizeOf(layout.moves.uploads) + sizeOf(layout.moves.downloads),
      layout.to - from,
    );
    this.to = layout.to;
    const regions = layout.regions.map((region) => ({ ...region, shift: region.shift + base! }));
    for (const [slot, { start }] of layout.hulls)
      frame[slot] += regions.findLast((region) => region.start <= start)!.shift;
    let next = base! + layout.bytes;
    for (const [slot, bytes] of this.own) [frame[slot], next] = [next, next + padded(bytes)];
    return { regions, moves: layout.moves };
  }

  /** Elements that go there and back unwritten would undo what another thread wrote to them meanwhile. */
  private writesSharedGaps({ downloads, covered }: Moves): boolean {
    const { memories } = this.ready.reading.shapes;
    const isShared = ({ slot, writes }: Access): boolean => writes && isSharedMemory(bufferOfView(memories.get(slot)!));
    const shared = union(this.accesses.filter(isShared).map(({ slot }) => wholeOf(memories.get(slot)!)));
    const gaps = shared.length > 0 ? without(downloads, covered) : [];
    return sizeOf(without(gaps, shared)) < sizeOf(gaps);
  }

  private stages({ uploads, downloads }: Moves): ReturnType<typeof stagesOf> {
    const [from, to] = [this.from * this.scale, this.to * this.scale];
    const count = Math.floor(
      Math.min((sizeOf(uploads) + sizeOf(downloads)) / STAGE_BYTES, (to - from) / LEAST_STAGE, MOST_STAGES),
    );
    if (count <= 1) return [{ from, to, uploads, downloads }];
    return stagesOf((first, end) => this.movesUpTo(end, first), from, to, rowOf(this.space), count);
  }

  private filledArenas(): Interval[] {
    const { arenas, arenaCursor } = this.ready.variant.lowered.transfers;
    const taken = arenaCursor ? Number(this.ready.reading.shapes.memories.get(arenaCursor.addressSlot)![0]) : 0;
    return arenas.flatMap(({ addressSlot, element }) => {
      const whole = this.arenas.get(addressSlot);
      return whole && taken > 0
        ? { start: whole.start, end: Math.min(whole.end, whole.start + taken * element.bytes) }
        : [];
    });
  }
}

const padded = (bytes: number): number => Math.ceil(bytes / 256) * 256;

/** Gives an obstacle, having run nothing, if the CPU has to do it. That takes `timeOnCpu` ms, where it is a choice. */
export function launchOnGpu(ready: Ready, from: number, end: number, timeOnCpu: number): Steps<Launched | Obstacle> {
  const { variant, reading } = ready;
  const { supervisor, total } = reading.loop;
  const reported = supervisor?.controls.onProgress
    ? Math.max(Math.ceil(total / REPORTED_PARTS), LEAST_STAGE)
    : Infinity;
  const most = Math.min(variant.compilation.canBail ? MOST_BAILING_ITEMS : Infinity, longestLaunch(variant), reported);
  const launch = new GpuLaunch(ready, from, Math.min(end, from + most));
  return Courier.lend(supervisor, (courier) => launch.run(courier, timeOnCpu));
}

/**
 * Starts a kernel that touches only arrays which are on the GPU already, and does not wait for it: whatever reads them
 * next does. Says whether it was such a kernel.
 */
export function launchOnResidents({ variant, reading: { shapes, loop } }: Ready): boolean {
  const { gpu, written } = variant.compilation;
  const positions = loop.total * variant.preconditions.positionsPerItem;
  if (gpu!.hasLongLoops || positions > MOST_POSITIONS || shapes.residents.size < shapes.memories.size) return false;
  for (const resident of shapes.residents.values()) if (!resident.isOnGpu) return false;
  for (const [slot, resident] of shapes.residents) frame[slot] = resident.address;
  const queue = Courier.queueForUnawaited();
  queue.take(variant.code!);
  queue.launch(gpu!.parameters, frame, 0, positions, blocksFor(variant, positions), false);
  for (const { addressSlot } of written) shapes.residents.get(addressSlot)!.noteWritten('gpu');
  return true;
}
