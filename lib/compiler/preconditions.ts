import { SLOT } from './frame';
import { areApart, type Aliases } from './passes/aliases';
import { conflictsAmong } from './passes/dependences';
import { mapFootprint, type Footprint } from './passes/footprints';
import type { Bound, Term } from './ranges/bounds';
import { Formulas } from './ranges/formulas';

/** All that compiled code takes for granted about a call's numbers and addresses. */
export interface Assumptions {
  /** How many slots the call itself fills. */
  readonly slots: number;
  readonly guards: ReadonlySet<Term>;
  readonly apart: Aliases['apart'];
  /** Those of the arrays that are written, and whether they met in the call that was compiled. */
  readonly footprints: readonly Footprint[];
  readonly conflicts: boolean;
  readonly positionsPerItem: Bound;
  /** The slot in which the kernel expects each of these. */
  readonly derived: ReadonlyMap<Bound, number>;
  /** The other bounds that a launch reads. */
  readonly needed: readonly Bound[];
}

/** Checks a kernel's assumptions before each launch. */
export class Preconditions {
  private readonly formulas: Formulas;
  /** Most calls repeat the one before, and need no second check. */
  private readonly lastSeen: Float64Array;
  private lastAnswer = false;

  constructor(private readonly assumed: Assumptions) {
    this.lastSeen = new Float64Array(assumed.slots).fill(NaN);
    const needed = [assumed.positionsPerItem, ...assumed.derived.keys(), ...assumed.needed];
    for (const footprint of assumed.footprints) mapFootprint(footprint, (bound) => needed.push(bound));
    this.formulas = new Formulas(assumed.guards, needed);
  }

  /** The value, in the last admitted call, of a bound of the merges or the checks of indices. */
  read(bound: Bound): number {
    return this.formulas.read(bound);
  }

  /** The kernel counts in positions, of which each item of the last admitted call has this many. */
  get positionsPerItem(): number {
    return this.formulas.read(this.assumed.positionsPerItem);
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
    if (this.lastAnswer) for (const [bound, into] of this.assumed.derived) frame[into] = this.formulas.read(bound);
    return this.lastAnswer;
  }

  private check(frame: Float64Array): boolean {
    const { formulas, assumed } = this;
    if (!formulas.evaluate(frame) || !areApart(assumed.apart, frame)) return false;
    const footprints = assumed.footprints.map((footprint) => mapFootprint(footprint, formulas.read));
    return !conflictsAmong(footprints, frame).next().done === assumed.conflicts;
  }
}
