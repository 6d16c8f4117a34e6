/**
 * The compiler's whole running order. It is pure: it sees sources, shapes and a frame of numbers, and gives LLVM IR
 * text together with the conditions under which that text is right for another call.
 */
import { emitCpuModule } from './emit/cpu';
import { emitGpuModule, type GpuTraits } from './emit/gpu';
import { canBail, type Program, type Quantity } from './emit/program';
import { MOST_DERIVED } from './frame';
import { accessesIn, arrayOf, collect, writes, type Kernel } from './ir/ir';
import { printKernel } from './ir/print';
import { assertWellFormed } from './ir/verify';
import type { Lowered } from './lower';
import { narrow } from './narrow';
import { tooLarge, Unsupported, type Obstacle } from './obstacle';
import { Aliases } from './passes/aliases';
import { arrange } from './passes/arrange';
import { flattenBranches } from './passes/flatten';
import { mapFootprint } from './passes/footprints';
import { inversesOf, needOfCpu, trafficOf, withoutRoutines, type Traffic } from './passes/gpu';
import { hoistLoads } from './passes/hoist';
import { isMirror } from './passes/inspector';
import { JAMMED_ROWS, jamRows } from './passes/jam';
import { findInterior } from './passes/partition';
import { protectBails } from './passes/protect-bails';
import { reshapeIntoRows } from './passes/reshape';
import { settle } from './passes/settle';
import { specialise } from './passes/specialise';
import { streamingStores } from './passes/streaming';
import { gainsFromTiles, TILE_ROWS } from './passes/tiles';
import { versionLoops } from './passes/versions';
import type { Assumptions } from './preconditions';
import { Bounds, valueOf, type Bound } from './ranges/bounds';
import { schedule, type Schedule } from './schedule';
import { extentsOf, spaceOfRange, type Dimension } from './space';
import type { Target } from './target';
import type { Memory } from './world';

/** The call to compile for. */
export interface Request {
  readonly frame: Float64Array;
  readonly target: Target;
  /** For the choice of lanes. The code is right for any number. */
  readonly threads: number;
  /** The caller vouches that no item touches what another writes. */
  readonly independent: boolean;
  /** Whether to lean on captured values at all, and which of them have been seen to change. */
  readonly specialises: boolean;
  readonly changing: ReadonlySet<number>;
  /** Whether the code may rely on the contents of arrays, in ways that are checked before each launch. */
  readonly trusting: boolean;
  /** The address slot of a large output that a series of launches fills from end to end. */
  readonly streamedSlot: number | undefined;
  /** Is shown the IR after each step. */
  readonly trace?: (step: string, print: () => string) => void;
}

export type Compilable = Pick<Lowered, 'kernel' | 'exclusive'>;

/** What the positions count, and the elements that they touch. */
export interface Reach {
  readonly space: readonly Dimension[];
  readonly traffic: readonly Traffic[];
}

export interface GpuCompilation extends GpuTraits, Reach {
  readonly needOfCpu: Obstacle | undefined;
}

/** Plain data, as `Compilable` and `Request` are, so that another thread can make it. */
export interface Compilation extends Pick<
  Schedule,
  'inOrder' | 'merges' | 'steady' | 'indexChecks' | 'sparesLastItem' | 'notes'
> {
  readonly llvm: string;
  readonly lanes: number;
  /** An estimate, in cycles for each position. */
  readonly cost: number;
  /** The positions that a chunk needs for its tiles to pay, or zero. */
  readonly band: number;
  /** The positions of the rows that run in step, or zero. A chunk that splits them runs some rows several times. */
  readonly inStep: number;
  readonly canBail: boolean;
  /** A bailed item may do anything at all. */
  readonly hasOpaqueBails: boolean;
  readonly logsStores: boolean;
  /** What it writes, apart from memory that each item has to itself. */
  readonly written: readonly Memory[];
  /** Whether any of that shares memory with something that it reads. */
  readonly readsWritten: boolean;
  /** The launch must provide these, with a copy for each lane of each worker, or an element for each position. */
  readonly laneMemories: readonly Memory[];
  readonly assumptions: Assumptions;
  readonly gpu: GpuCompilation | undefined;
  /** Its accesses to mirrors, if it has any. */
  readonly mirrored: Reach | undefined;
  /** The slots that were taken for constants, with their values. */
  readonly constants: ReadonlyMap<number, number>;
}

export function compile(lowered: Compilable, request: Request): Compilation {
  const { frame, target, specialises } = request;
  const bounds = new Bounds(frame);
  const after = (step: string, kernel: Kernel): Kernel => {
    request.trace?.(step, () => printKernel(kernel));
    assertWellFormed(kernel);
    return kernel;
  };
  let slots = frame.length;
  const newSlot = (): number => {
    if (slots === frame.length + MOST_DERIVED) throw tooLarge('writes too many different variables and fields');
    return slots++;
  };

  // Shape the loop for this call, and find its ranges and dependences.
  const given = {
    kernel: after('lower', target.isGpu ? withoutRoutines(lowered.kernel) : lowered.kernel),
    space: spaceOfRange(bounds, lowered.kernel.items.length),
  };
  const rows = reshapeIntoRows(given, { bounds, extents: extentsOf(bounds, given.space), specialises });
  const specialised = specialise(rows.kernel, bounds, specialises ? request.changing : undefined);
  const kernel = hoistLoads(specialised.kernel, frame);
  const scheduled = schedule(
    { kernel: after('specialise', kernel), space: rows.space },
    { ...request, bounds, newSlot },
  );
  const { space, inOrder } = scheduled;
  const aliases = new Aliases(after('schedule', scheduled.kernel), frame);
  // The launch keeps checking the real arrays, behind whatever copies of them the kernel now uses.
  const realAliases = new Aliases(kernel, frame);
  if (!lowered.exclusive.every((array) => realAliases.standsAlone(array))) {
    throw new Unsupported(
      'an array that is written at constant indices overlaps another',
      'use one view of that memory',
    );
  }

  // Choose machine types and lanes, for the whole range and for its interior.
  const versioned = target.isGpu ? undefined : versionLoops(scheduled);
  const whole = versioned ? settle(after('version', versioned), scheduled.setting) : scheduled;
  const interior = findInterior(whole, scheduled.setting);
  const narrowed = [whole, interior].map((analysed) => analysed && flattenBranches(narrow(analysed, target)));
  const mayBail = narrowed.some((each) => each && collect(each.root.body, 'bail').length > 0);
  const [general, inner] = narrowed.map(
    (each) => each && after('narrow', mayBail ? protectBails(each, aliases, !inOrder) : each),
  );
  const rowsHold = (items: number): boolean => space.length === 1 || bounds.decide(items, 'le', space.at(-1)!.count);
  const mayReorder = !inOrder && !mayBail && !target.isGpu && !scheduled.needsOneLane && scheduled.merges.length === 0;
  const rowLength = valueOf(space.at(-1)!.count);
  const tiled = mayReorder && gainsFromTiles(scheduled, rowLength);
  const jammed = tiled && !inner && bounds.decide(JAMMED_ROWS, 'le', space[0].count) ? jamRows(general!) : undefined;
  const rowsInStep = jammed ? JAMMED_ROWS : 1;
  const { main, edge, partitioned, cost } = arrange({
    general: jammed ? after('jam', jammed) : general!,
    interior: inner,
    aliases,
    target,
    rowsHold: inOrder || scheduled.needsOneLane || target.isGpu ? undefined : rowsHold,
    hasStages: specialised.hasStages,
    sharesHold: (items) => space.length > 1 || bounds.decide(items * request.threads, 'le', space[0].count),
  });
  const bails = canBail({ main, edge });
  const streamed = target.isGpu || tiled ? [] : streamingStores(main, aliases, space, bounds);

  // Emit.
  const derived = new Map<Bound, number>();
  const quantity = (bound: Bound): Quantity =>
    typeof bound === 'number' ? bound : { slot: derived.get(bound) ?? derived.set(bound, newSlot()).get(bound)! };
  const accesses = [main, edge].flatMap((body) => (body ? accessesIn(body.kernel.root.body) : []));
  const program: Program = {
    target,
    aliases,
    inOrder: inOrder !== undefined,
    space: space.map(({ start, count }) => ({ start: quantity(start), count: quantity(count) })),
    main,
    interior: partitioned
      ? interior!.extents.map(({ first, last }) => ({ first: quantity(first), last: quantity(last) }))
      : undefined,
    edge,
    tiled,
    rowsInStep,
    streamed,
    streamedSlot: request.streamedSlot,
    repeatable:
      main.width > 1 &&
      !bails &&
      accesses
        .filter(writes)
        .map(arrayOf)
        .every((array) => array.isTemporary || !aliases.isRead(array)),
  };
  const notes = [
    rows !== given && 'the flat index is run as rows',
    ...scheduled.notes,
    tiled && 'the rows are run in tiles',
    versioned !== undefined && 'an inner loop checks its bounds once',
    jammed !== undefined && 'several rows share their loads',
    collect(main.kernel.root.body, 'loop').some(({ expectedRounds }) => expectedRounds !== undefined) &&
      'a walk along a row takes several rounds at a time',
    Boolean(main.runs?.size) && 'each lane reads neighbouring elements at once',
    main.isShort === true && 'the lanes are 16 bits wide',
    partitioned && 'the interior runs without its border tests',
    (streamed.length > 0 || request.streamedSlot !== undefined) && 'large outputs bypass the cache',
  ];
  const merged = scheduled.merges.flatMap(({ copy, stamps }) => (stamps ? [copy, stamps] : [copy]));
  const written = [...new Set(accessesIn(kernel.root.body).filter(writes).map(arrayOf))].filter(
    ({ isTemporary }) => !isTemporary,
  );
  const forGpu = target.isGpu ? emitGpuModule(program, inversesOf(space, bounds).map(quantity)) : undefined;
  const gpu = forGpu && {
    ...forGpu.traits,
    needOfCpu: needOfCpu(scheduled, forGpu.traits.parameters.length),
    space,
    traffic: trafficOf(scheduled),
  };
  const mirrored = accessesIn(kernel.root.body).map(arrayOf).some(isMirror)
    ? { space, traffic: trafficOf(scheduled).filter(({ array }) => isMirror(array)) }
    : undefined;
  const reach = gpu ?? mirrored;
  const readAtLaunch = reach ? space.flatMap(({ start, count }) => [start, count]) : [];
  for (const footprint of reach?.traffic ?? []) mapFootprint(footprint, (bound) => readAtLaunch.push(bound));
  return {
    llvm: forGpu?.llvm ?? emitCpuModule(program),
    gpu,
    mirrored,
    lanes: main.width,
    cost: cost / rowsInStep,
    inStep: jammed ? rowsInStep * rowLength : 0,
    band: tiled ? TILE_ROWS * rowLength : 0,
    inOrder,
    canBail: bails,
    hasOpaqueBails: collect(scheduled.kernel.root.body, 'bail').some(({ cause }) => cause === 'opaque'),
    logsStores: accesses.some((access) => access.kind === 'store' && access.undoable),
    written,
    readsWritten: written.some((array) => realAliases.isRead(array)),
    laneMemories: [...new Set([...accesses.map(arrayOf), ...merged])].filter(
      ({ scope }) => scope === 'lane' || scope === 'launch',
    ),
    merges: scheduled.merges,
    steady: scheduled.steady,
    indexChecks: scheduled.indexChecks,
    sparesLastItem: scheduled.sparesLastItem,
    assumptions: {
      slots: frame.length,
      guards: bounds.guards,
      apart: [...aliases.apart, ...realAliases.apart],
      footprints: scheduled.footprints.filter(({ array }) => aliases.isWritten(array)),
      conflicts: scheduled.conflicts.length > 0,
      positionsPerItem: scheduled.positionsPerItem,
      derived,
      needed: [
        ...readAtLaunch,
        ...scheduled.merges.map(({ mostStep = 0 }) => mostStep),
        ...scheduled.indexChecks.flatMap(({ lo, hi, step, most = 0 }) => [lo, hi, step, most]),
      ],
    },
    constants: specialised.constants,
    notes: notes.filter((note) => note !== false),
  };
}
