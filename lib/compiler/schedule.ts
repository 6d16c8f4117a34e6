/** Decides whether the items may run side by side, and mends the kernel where that is all it takes. */
import { collect, type Kernel } from './ir/ir';
import { quote, Unsupported, type Obstacle } from './obstacle';
import { Aliases } from './passes/aliases';
import { collapseRowLoop } from './passes/collapse';
import { conflictsAmong, type Conflict } from './passes/dependences';
import { footprintsOf, mapFootprint, type Footprint } from './passes/footprints';
import type { IndexCheck } from './passes/proxies';
import { settle, type Analysed } from './passes/settle';
import type { Setting } from './ranges';
import { valueOf, type Bound, type Bounds } from './ranges/bounds';
import { shareSafely, type Sharing } from './sharing';
import { extentsOf, type Nest } from './space';
import type { Target } from './target';

export interface Terms {
  readonly bounds: Bounds;
  readonly frame: Float64Array;
  readonly specialises: boolean;
  readonly independent: boolean;
  readonly trusting: boolean;
  readonly newSlot: () => number;
  readonly target: Target;
}

export interface Schedule extends Analysed, Nest, Omit<Sharing, 'analysed' | 'unshared'> {
  readonly setting: Setting;
  /** What a later call must check, and whether this one found a conflict in it. */
  readonly footprints: readonly Footprint[];
  readonly conflicts: readonly Conflict[];
  readonly indexChecks: readonly IndexCheck[];
  readonly positionsPerItem: Bound;
  /** Why the items run in order, if they do. */
  readonly inOrder: Obstacle | undefined;
}

const CHECK_NOTES: Record<IndexCheck['must'], string> = {
  differ: 'the indices are checked to be distinct',
  rise: 'the starts of the rows are checked to be in order',
  fit: 'the positions are checked to lie within a row',
};

/** A kernel that every item leaves is no kernel. */
function assertUseful({ root }: Kernel): void {
  const leftToV8 = collect(root.body, 'bail').filter(({ cause }) => cause === 'opaque');
  const ends = collect(root.body, 'break').some(({ target }) => target === root);
  const lastInLoops = collect(root.body, 'loop').map(({ body }) => body.at(-1));
  const sure = ends
    ? leftToV8.find((bail) => bail.condition.op === 'constant' && lastInLoops.includes(bail))
    : leftToV8.at(-1);
  if (sure) throw Unsupported.from(sure.reason as Obstacle);
}

function obstacleOf({ write, other }: Conflict): Obstacle {
  return {
    cause: `one item may write ${quote(write.place)} where another ${other.writes ? 'writes' : 'reads'} ${quote(other.place)}`,
    remedy: 'write to a separate array, at indices of your own; or pass `independent: true` if no two items ever meet',
    place: write.place,
  };
}

export function schedule(given: Nest, terms: Terms): Schedule {
  const { bounds, frame, specialises, independent, trusting } = terms;
  const examine = <S extends Analysed>(subject: S, trustsIndices = false) => {
    const { footprints, indexChecks } = footprintsOf(
      subject,
      trustsIndices ? new Aliases(subject.kernel, frame) : undefined,
    );
    const conflicts = [
      ...conflictsAmong(
        footprints.map((footprint) => mapFootprint(footprint, valueOf)),
        frame,
      ),
    ];
    return { ...subject, footprints, indexChecks, conflicts, inOrder: conflicts[0] && obstacleOf(conflicts[0]) };
  };
  const study = (nest: Nest): Schedule => {
    const setting = { bounds, extents: extentsOf(bounds, nest.space), specialises };
    const unshared = {
      merges: [],
      steady: [],
      needsOneLane: false,
      sparesLastItem: false,
      notes: [],
      positionsPerItem: 1,
    };
    return examine({ ...nest, ...settle(nest.kernel, setting), ...unshared, setting });
  };
  const noting = (base: Schedule, ...notes: readonly string[]): Schedule => ({
    ...base,
    notes: [...base.notes, ...notes],
  });

  function withChecks(subject: Schedule): Schedule | undefined {
    const checked = examine(subject, true);
    const notes = new Set(checked.indexChecks.map(({ must }) => CHECK_NOTES[must]));
    return checked.inOrder ? undefined : noting(checked, ...notes);
  }

  function mend(base: Schedule): Schedule {
    if (!base.inOrder) return base;
    const checked = trusting && !independent ? withChecks(base) : undefined;
    // A histogram for each row needs no atomic updates.
    if (checked?.indexChecks.every(({ must }) => must === 'fit')) return checked;
    const aliases = new Aliases(base.kernel, frame);
    const contested = new Set(
      base.conflicts.map(({ write }) => write.array).filter((array) => aliases.standsAlone(array)),
    );
    const total = base.space.map(({ count }) => count).reduce((a, b) => bounds.mul(a, b));
    const sharing = shareSafely(base, contested, { ...terms, setting: base.setting, total });
    const shared = sharing ? examine({ ...base, ...sharing, ...sharing.analysed }) : base;
    if (!shared.inOrder) return shared;
    // The caller's word covers what is left, but not the places that have just been made private.
    if (independent) return { ...shared, footprints: [], conflicts: [], inOrder: undefined };
    // Sharing makes guesses of its own about the contents, so it stays only if the check is not enough.
    const parallel = checked ?? (trusting && sharing ? withChecks(shared) : undefined);
    if (parallel) return parallel;
    const unshared = sharing?.steady.length ? examine({ ...base, ...sharing.unshared, steady: sharing.steady }) : base;
    return { ...unshared, inOrder: shared.inOrder };
  }

  const plain = study(given);
  assertUseful(plain.kernel);
  const opaque = collect(plain.kernel.root.body, 'bail').find(({ cause }) => cause === 'opaque');
  if (opaque && !independent) return { ...plain, footprints: [], conflicts: [], inOrder: opaque.reason as Obstacle };

  const collapsed = collapseRowLoop(plain.kernel, plain.facts, plain.space);
  const alongRows = collapsed && study(collapsed);
  if (alongRows && !alongRows.inOrder) {
    return noting({ ...alongRows, positionsPerItem: alongRows.space.at(-1)!.count }, 'lanes run along the inner loop');
  }
  return mend(plain);
}
