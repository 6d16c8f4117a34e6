/**
 * The compiler's whole running order. It is pure: it sees sources, shapes and a frame of numbers, and gives LLVM IR
 * text together with the conditions under which that text is right for another call.
 */
import { canBail, emitModule, type Program, type Quantity } from './emit';
import { collect, type Kernel } from './ir/ir';
import { printKernel } from './ir/print';
import { assertWellFormed } from './ir/verify';
import { narrow } from './narrow';
import { quote, type Obstacle } from './obstacle';
import { Aliases } from './passes/aliases';
import { arrange } from './passes/arrange';
import { collapseRowLoop } from './passes/collapse';
import { findConflict, type Conflict } from './passes/dependences';
import { flattenBranches } from './passes/flatten';
import { footprintsOf, mapFootprint, type Footprint } from './passes/footprints';
import { findInterior } from './passes/partition';
import { protectBails } from './passes/protect-bails';
import { reshapeIntoRows } from './passes/reshape';
import { settle, type Analysed } from './passes/settle';
import { specialise } from './passes/specialise';
import { streamingStores } from './passes/streaming';
import { Preconditions } from './preconditions';
import type { Setting } from './ranges';
import { Bounds, valueOf, type Bound } from './ranges/bounds';
import { extentsOf, spaceOfRange, type Nest } from './space';
import type { Target } from './target';

export { lower } from './lower';

/** The call to compile for. */
export interface Request {
  readonly frame: Float64Array;
  readonly target: Target;
  /** The caller vouches that no item touches what another writes. */
  readonly independent: boolean;
  /** Whether to lean on captured values at all, and which of them have been seen to change. */
  readonly specialises: boolean;
  readonly changing: ReadonlySet<number>;
  /** Is shown the IR after each step. */
  readonly trace?: (step: string, print: () => string) => void;
}

export interface Compilation {
  readonly llvm: string;
  readonly lanes: number;
  /** Why the items run in order, if they do. */
  readonly inOrder: Obstacle | undefined;
  readonly canBail: boolean;
  readonly logsStores: boolean;
  readonly preconditions: Preconditions;
  /** The slots that were taken for constants, with their values. */
  readonly constants: ReadonlyMap<number, number>;
  readonly notes: readonly string[];
}

interface Studied extends Analysed, Nest {
  readonly setting: Setting;
  readonly footprints: readonly Footprint[];
  readonly conflict: Conflict | undefined;
}

function whyInOrder({ kernel, conflict }: Studied, independent: boolean): Obstacle | undefined {
  const opaque = collect(kernel.root.body, 'bail').find(({ cause }) => cause === 'opaque');
  if (opaque && !independent) {
    return {
      cause: `${quote(opaque.place!)} may be left to V8, which could then do anything`,
      remedy: 'throw built-in errors, and check indices that are read from arrays; or pass `independent: true`',
    };
  }
  if (!conflict) return undefined;
  const { write, other } = conflict;
  return {
    cause: `one item may write ${quote(write.place)} where another ${other.writes ? 'writes' : 'reads'} ${quote(other.place)}`,
    remedy: 'write to a separate array, at indices of your own; or pass `independent: true` if no two items ever meet',
  };
}

export function compile(lowered: Kernel, request: Request): Compilation {
  const { frame, target, independent, specialises } = request;
  const bounds = new Bounds(frame);
  const notes: string[] = [];
  const after = (step: string, kernel: Kernel): Kernel => {
    request.trace?.(step, () => printKernel(kernel));
    assertWellFormed(kernel);
    return kernel;
  };
  const settingOf = ({ space }: Nest): Setting => ({ bounds, extents: extentsOf(bounds, space), specialises });
  const study = (nest: Nest, vouched: boolean): Studied => {
    const setting = settingOf(nest);
    const analysed = settle(nest.kernel, setting);
    after('ranges', analysed.kernel);
    const footprints = vouched ? [] : footprintsOf(analysed);
    const conflict = findConflict(
      footprints.map((footprint) => mapFootprint(footprint, valueOf)),
      frame,
    );
    return { ...nest, ...analysed, setting, footprints, conflict };
  };

  // Shape the loop for this call, and find its ranges and dependences.
  const given = { kernel: after('lower', lowered), space: spaceOfRange(bounds, lowered.items.length) };
  const rows = reshapeIntoRows(given, settingOf(given));
  if (rows !== given) notes.push('the flat index is run as rows');
  const { kernel, constants } = specialise(rows.kernel, bounds, (slot) => specialises && !request.changing.has(slot));
  let studied = study({ kernel: after('specialise', kernel), space: rows.space }, independent);
  let positionsPerItem: Bound = 1;
  const collapsed = collapseRowLoop(studied.kernel, studied.facts, studied.space);
  const alongRows = collapsed && study(collapsed, false);
  if (alongRows && !alongRows.conflict) {
    studied = alongRows;
    positionsPerItem = studied.space.at(-1)!.count;
    notes.push('lanes run along the inner loop');
  }
  const inOrder = whyInOrder(studied, independent);
  const aliases = new Aliases(studied.kernel, frame);

  // Choose machine types and lanes, for the whole range and for its interior.
  const interior = findInterior(studied, studied.setting);
  const narrowed = [studied, interior].map((analysed) => analysed && flattenBranches(narrow(analysed, target)));
  const mayBail = narrowed.some((kernel) => kernel && collect(kernel.root.body, 'bail').length > 0);
  const [general, inner] = narrowed.map(
    (kernel) => kernel && after('narrow', mayBail ? protectBails(kernel, aliases, !inOrder) : kernel),
  );
  const { space } = studied;
  const rowsHold = (items: number): boolean => space.length === 1 || bounds.decide(items, 'le', space.at(-1)!.count);
  const { main, edge, partitioned } = arrange({
    general: general!,
    interior: inner,
    aliases,
    target,
    rowsHold: inOrder ? undefined : rowsHold,
  });
  if (partitioned) notes.push('the interior runs without its border tests');
  const streamed = streamingStores(main, aliases, space, bounds);
  if (streamed.length > 0) notes.push('large outputs bypass the cache');

  // Emit.
  const derived = new Map<Bound, number>();
  const quantity = (bound: Bound): Quantity => {
    if (typeof bound === 'number') return bound;
    if (!derived.has(bound)) derived.set(bound, frame.length + derived.size);
    return { slot: derived.get(bound)! };
  };
  const stores = [main, edge].flatMap((body) => (body ? collect(body.kernel.root.body, 'store') : []));
  const bails = canBail({ main, edge });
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
    streamed,
    repeatable: main.width > 1 && !bails && !stores.some(({ array }) => aliases.isRead(array)),
  };
  return {
    llvm: emitModule(program),
    lanes: main.width,
    inOrder,
    canBail: bails,
    logsStores: stores.some(({ undoable }) => undoable),
    preconditions: new Preconditions({ ...studied, bounds, aliases, derived, positionsPerItem, slots: frame.length }),
    constants,
    notes,
  };
}
