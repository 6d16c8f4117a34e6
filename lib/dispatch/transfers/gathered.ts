import type { Column } from '../../compiler/transfers';

/** V8 turns an array that is given a greater length into a dictionary. */
const LONGEST_FAST_ARRAY = 2 ** 25;

/** One storage's places, as they were found. */
export class Gathered {
  count = 0;
  tags = new Uint8Array(0);
  /** For a number or a boolean, its value, and for an object, its row. */
  numbers = new Float64Array(0);
  /** The strings and BigInts. */
  readonly others: unknown[] = [];
  /** For elements, where each row's start and how many there are. */
  readonly starts: number[] = [];
  readonly lengths: number[] = [];
  stride = 0;
  /** Some object lacks this property, so a write may add it. */
  isLacking = false;
  /** The tags of the kinds that generated code sorts for itself, or -1. */
  readonly numberTag: number;
  readonly absentTag: number;
  readonly textTag: number;

  constructor(readonly column: Column) {
    const tagOf = (name: string): number => column.storage.kinds.findIndex(({ is }) => is === name);
    [this.numberTag, this.absentTag] = [tagOf('number'), tagOf('absent')];
    this.textTag = column.storage.kinds.findIndex((kind) => kind.is === 'text' && kind.isPool);
  }

  /** Adds places, and gives the first of them. */
  extend(extra: number): number {
    this.reserve(extra).count += extra;
    return this.count - extra;
  }

  reserve(extra: number): this {
    if (this.count + extra > this.tags.length) {
      const room = Math.max(this.count + extra, 2 * this.count);
      const [tags, numbers] = [new Uint8Array(room), new Float64Array(room)];
      tags.set(this.tags);
      numbers.set(this.numbers);
      [this.tags, this.numbers] = [tags, numbers];
      if (this.textTag >= 0 && room <= LONGEST_FAST_ARRAY) this.others.length = room;
    }
    return this;
  }
}
