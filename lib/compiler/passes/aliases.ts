import { accessesIn, arrayOf, isAtomic, writes, type Access, type Kernel } from '../ir/ir';
import type { Memory } from '../world';
import { overlaps } from './dependences';

/** Groups the arrays so that no store to one group can change another. Code compiled for it relies on that. */
export class Aliases {
  private readonly groups = new Map<Memory, number>();
  private readonly read = new Set<number>();
  readonly writtenGroups = new Set<number>();
  /** Each written array with each array of another group. */
  readonly apart: readonly (readonly [Memory, Memory])[];

  constructor(kernel: Kernel, frame: Float64Array) {
    const accesses = accessesIn(kernel.root.body);
    const arrays = [...new Set(accesses.map(arrayOf))];
    const written = new Set(accesses.filter(writes).map(arrayOf));
    const pairs = [...written].flatMap((a) => arrays.map((b): [Memory, Memory] => [a, b]));

    arrays.forEach((array, k) => this.groups.set(array, k));
    for (const [a, b] of pairs) {
      if (!overlaps(a, b, frame)) continue;
      const [kept, dropped] = [this.groupOf(a), this.groupOf(b)];
      for (const [array, group] of this.groups) if (group === dropped) this.groups.set(array, kept);
    }
    this.apart = pairs.filter(([a, b]) => this.groupOf(a) !== this.groupOf(b) && !a.scope && !b.scope);
    for (const array of written) this.writtenGroups.add(this.groupOf(array));
    for (const access of accesses) if (access.kind !== 'store') this.read.add(this.groupOf(arrayOf(access)));
  }

  groupOf(array: Memory): number {
    return this.groups.get(array)!;
  }

  /** Whether the kernel can read what it stores to this array. */
  isRead(array: Memory): boolean {
    return this.read.has(this.groupOf(array));
  }

  /** Whether an access must keep its order with those to an array. An atomic may signal to another thread, or wait for it. */
  mayMeet(access: Access, array: Memory): boolean {
    return isAtomic(access) || this.groupOf(arrayOf(access)) === this.groupOf(array);
  }

  /** Whether no other array of the kernel shares memory with it. */
  standsAlone(array: Memory): boolean {
    return [...this.groups].every(([other, group]) => other === array || group !== this.groupOf(array));
  }

  isWritten(array: Memory): boolean {
    return this.writtenGroups.has(this.groupOf(array));
  }
}

/** Whether the groups are still apart in another call. */
export function areApart(pairs: Aliases['apart'], frame: Float64Array): boolean {
  return pairs.every(([a, b]) => !overlaps(a, b, frame));
}
