/** Keeps pending calls whose data conflicts in the order in which they were made. All others run side by side. */
import type { Steps } from '../steps';
import { EVERYTHING, type Claim } from './claims';

/** Oldest first. */
const open = new Set<Ticket>();

export class Ticket {
  /** What the call was seen to use. */
  private declared = EVERYTHING;
  /** What later calls must keep clear of. It is more while an earlier call may yet change where this one looks. */
  private held = EVERYTHING;
  private change: { readonly happened: Promise<void>; announce(): void } | undefined;

  get isAlone(): boolean {
    return open.size === 1;
  }

  open(): void {
    open.add(this);
  }

  close(): void {
    open.delete(this);
    this.announce();
  }

  /** Waits for the earlier calls that are in the way, and gives their claims. */
  *enter(claim: Claim): Steps<Claim[]> {
    const earlier = [...open];
    earlier.length = earlier.indexOf(this);
    this.held = this.declared = claim;
    const blockers = earlier.filter((other) => this.isBlockedBy(other)).map(({ declared }) => declared);
    if (blockers.some((declared) => declared.mayRedirect(claim))) this.held = EVERYTHING;
    this.announce();
    if (blockers.length === 0) return blockers;
    // The latest is likely to be the last to end, so a chain of calls wakes one at a time.
    for (const other of earlier.reverse()) while (this.isBlockedBy(other)) yield other.changed();
    return blockers;
  }

  private isBlockedBy(other: Ticket): boolean {
    return open.has(other) && other.held.conflictsWith(this.held);
  }

  private changed(): Promise<void> {
    if (!this.change) {
      let announce!: () => void;
      this.change = { happened: new Promise((resolve) => (announce = resolve)), announce };
    }
    return this.change.happened;
  }

  private announce(): void {
    this.change?.announce();
    this.change = undefined;
  }
}
