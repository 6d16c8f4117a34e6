import { SLOT } from './frame';
import type { Aliases } from './passes/aliases';
import { findConflict, type Conflict } from './passes/dependences';
import { mapFootprint, type Footprint } from './passes/footprints';
import type { Bound, Bounds } from './ranges/bounds';
import { Formulas } from './ranges/formulas';

interface Basis {
  readonly bounds: Bounds;
  readonly aliases: Aliases;
  readonly footprints: readonly Footprint[];
  readonly conflict: Conflict | undefined;
  /** How many slots the call itself fills. */
  readonly slots: number;
  /** The slot in which the kernel expects each of these. */
  readonly derived: ReadonlyMap<Bound, number>;
  readonly positionsPerItem: Bound;
}

/** All that compiled code takes for granted about a call's numbers and addresses, checked before each launch. */
export class Preconditions {
  private readonly formulas: Formulas;
  private readonly aliases: Aliases;
  private readonly footprints: readonly Footprint[];
  private readonly conflicts: boolean;
  private readonly derived: ReadonlyMap<Bound, number>;
  private readonly perItem: Bound;
  /** Most calls repeat the one before, and need no second check. */
  private readonly lastSeen: Float64Array;
  private lastAnswer = false;

  constructor({ bounds, aliases, footprints, conflict, derived, positionsPerItem, slots }: Basis) {
    this.lastSeen = new Float64Array(slots).fill(NaN);
    this.aliases = aliases;
    this.footprints = footprints.filter(({ array }) => aliases.isWritten(array));
    this.conflicts = conflict !== undefined;
    this.derived = derived;
    this.perItem = positionsPerItem;
    const needed = [positionsPerItem, ...derived.keys()];
    for (const footprint of this.footprints) mapFootprint(footprint, (bound) => needed.push(bound));
    this.formulas = new Formulas(bounds.guards, needed);
  }

  /** The kernel counts in positions, of which each item of the last admitted call has this many. */
  get positionsPerItem(): number {
    return this.formulas.read(this.perItem);
  }

  /**
   * Whether the code suits this call, whose frame then gets its extra slots. Code that runs in order would be right
   * for independent items too, but is turned down so that they get parallel code.
   */
  admit(frame: Float64Array): boolean {
    const { lastSeen } = this;
    let slot: number = SLOT.start;
    while (slot < lastSeen.length && Object.is(lastSeen[slot], frame[slot])) slot++;
    if (slot < lastSeen.length) {
      this.lastAnswer = this.check(frame);
      lastSeen.set(frame.subarray(0, lastSeen.length));
    }
    if (this.lastAnswer) for (const [bound, into] of this.derived) frame[into] = this.formulas.read(bound);
    return this.lastAnswer;
  }

  private check(frame: Float64Array): boolean {
    const { formulas } = this;
    if (!formulas.evaluate(frame) || !this.aliases.holdIn(frame)) return false;
    const footprints = this.footprints.map((footprint) => mapFootprint(footprint, formulas.read));
    return (findConflict(footprints, frame) !== undefined) === this.conflicts;
  }
}
