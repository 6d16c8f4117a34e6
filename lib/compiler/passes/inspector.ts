/**
 * An inspector is a kernel with its effects taken out, which only lists the elements of some mirrors that the kernel
 * would touch. The idea is that of Saltz and others' inspector and executor.
 */
import { ELEMENTS } from '../elements';
import {
  accessesIn,
  arrayOf,
  guardOf,
  indexOf,
  type Access,
  type Bail,
  type Kernel,
  type Statement,
  type Store,
  type Value,
} from '../ir/ir';
import { unkept } from '../ir/prune';
import { Rewriter } from '../ir/rewriter';
import type { ArrayShape, Memory } from '../world';

/** A mirror has this many slots after its own two. */
export const LISTING_SLOTS = 6;

/** Where a mirror's indices are listed, but for those from `ownStartSlot`'s value up to `ownEndSlot`'s. */
export interface Listing {
  readonly indices: Memory;
  /** It passes the length of `indices` if they did not fit. */
  readonly count: Memory;
  readonly ownStartSlot: number;
  readonly ownEndSlot: number;
}

export function isMirror(array: Memory): boolean {
  return (array as Partial<ArrayShape>).isMirror === true;
}

export function listingOf({ name, lengthSlot: last }: Memory): Listing {
  return {
    indices: { name: `${name}Indices`, element: ELEMENTS.Float64Array, addressSlot: last + 1, lengthSlot: last + 2 },
    count: { name: `${name}Count`, element: ELEMENTS.Int32Array, addressSlot: last + 3, lengthSlot: last + 4 },
    ownStartSlot: last + 5,
    ownEndSlot: last + 6,
  };
}

class Inspector extends Rewriter {
  constructor(
    private readonly original: Kernel,
    private readonly listings: ReadonlyMap<Memory, Listing>,
  ) {
    super();
  }

  /** What an item does after its last such access does not matter. */
  protected override statements(body: readonly Statement[]): void {
    const isListed = (statement: Statement): boolean =>
      accessesIn([statement]).some((access) => this.listings.has(arrayOf(access)));
    super.statements(body === this.original.root.body ? body.slice(0, body.findLastIndex(isListed) + 1) : body);
  }

  protected override value(value: Value): Value {
    const { array } = value.detail;
    if (array) this.list(value);
    if (value.op !== 'atomic') return super.value(unkept(value));
    // What it gives is a read of an array that is written, which no caller accepts if it is needed.
    const operands = [indexOf(value), guardOf(value)].map((operand) => this.copyOf(operand));
    return this.builder.value('load', value.type, operands, { array, place: value.detail.place });
  }

  protected override store(store: Store): void {
    if (store.array.scope === 'lane') super.store(store);
    else this.list(store);
  }

  /** V8 would have the item, and needs no list. */
  protected override bail(bail: Bail): void {
    this.builder.break(this.builder.root, this.condition(bail));
  }

  private list(access: Access): void {
    const listing = this.listings.get(arrayOf(access));
    if (!listing) return;
    const { builder } = this;
    const { indices, count, ownStartSlot, ownEndSlot } = listing;
    const place = access.kind === 'store' ? access.place : access.detail.place!;
    const [index, guard] = [indexOf(access), guardOf(access)].map((operand) => this.copyOf(operand));
    const isOwn = builder.and(
      builder.compare('le', builder.input(ownStartSlot), index),
      builder.compare('lt', index, builder.input(ownEndSlot)),
    );
    builder.block((block) => {
      builder.break(block, builder.or(builder.not(guard), isOwn));
      const [zero, one, always] = [0, 1, true].map((constant) => builder.constant(constant));
      const at = builder.value('atomic', 'number', [zero, always, one], { array: count, update: 'add', place });
      const fits = builder.value('inBounds', 'bool', [at, builder.input(indices.lengthSlot)]);
      builder.break(builder.root, builder.not(fits));
      builder.store({ array: indices, index: at, values: [index], guard: always, place });
      return [];
    });
  }
}

/** `reads` are the arrays that its lists depend on. They must be up to date, and the kernel must not write them. */
export function inspectorOf(kernel: Kernel, mirrors: readonly Memory[]): { kernel: Kernel; reads: Memory[] } {
  const listings = new Map(mirrors.map((array) => [array, listingOf(array)]));
  const inspector = new Inspector(kernel, listings).rewrite(kernel);
  const loads = accessesIn(inspector.root.body).filter((access) => access.kind === 'value' && access.op === 'load');
  return { kernel: inspector, reads: [...new Set(loads.map(arrayOf))].filter(({ scope }) => scope !== 'lane') };
}
