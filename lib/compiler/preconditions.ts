import { SLOT } from './frame';
import type { Aliases } from './passes/aliases';
import { conflictsAmong } from './passes/dependences';
import { mapFootprint, type Footprint } from './passes/footprints';
import type { Bound, Bounds } from './ranges/bounds';
import { Formulas } from './ranges/formulas';
import type { Schedule } from './schedule';

interface Basis extends Pick<Schedule, 'footprints' | 'conflicts' | 'positionsPerItem' | 'merges' | 'distinct'> {
  readonly bounds: Bounds;
  readonly aliases: readonly Aliases[];
  /** How many slots the call itself fills. */
  readonly slots: number;
  /** The slot in which the kernel expects each of these. */
  readonly derived: ReadonlyMap<Bound, number>;
}

/** All that compiled code takes for granted about a call's numbers and addresses, checked before each launch. */
export class Preconditions {
  private readonly formulas: Formulas;
  private readonly aliases: readonly Aliases[];
  private readonly footprints: readonly Footprint[];
  private readonly conflicts: boolean;
  private readonly derived: ReadonlyMap<Bound, number>;
  private readonly perItem: Bound;
  /** Most calls repeat the one before, and need no second check. */
  private readonly lastSeen: Float64Array;
  private lastAnswer = false;

  constructor({ bounds, aliases, footprints, conflicts, derived, positionsPerItem, slots, merges, distinct }: Basis) {
    this.lastSeen = new Float64Array(slots).fill(NaN);
    this.aliases = aliases;
    this.footprints = footprints.filter(({ array }) => aliases[0].isWritten(array));
    this.conflicts = conflicts.length > 0;
    this.derived = derived;
    this.perItem = positionsPerItem;
    const needed = [positionsPerItem, ...derived.keys(), ...merges.map(({ mostStep = 0 }) => mostStep)];
    needed.push(...distinct.flatMap(({ lo, hi, step }) => [lo, hi, step]));
    for (const footprint of this.footprints) mapFootprint(footprint, (bound) => needed.push(bound));
    this.formulas = new Formulas(bounds.guards, needed);
  }

  /** The value, in the last admitted call, of a bound of the merges or the distinct indices. */
  read(bound: Bound): number {
    return this.formulas.read(bound);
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
    if (!formulas.evaluate(frame) || !this.aliases.every((aliases) => aliases.holdIn(frame))) return false;
    const footprints = this.footprints.map((footprint) => mapFootprint(footprint, formulas.read));
    return !conflictsAmong(footprints, frame).next().done === this.conflicts;
  }
}
