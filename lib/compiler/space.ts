import { SLOT } from './frame';
import type { Kernel } from './ir/ir';
import type { Bound, Bounds } from './ranges/bounds';
import type { Extent } from './ranges/transfer';

export interface Dimension {
  readonly start: Bound;
  readonly count: Bound;
}

/** A kernel and the indices that it runs over. They are the caller's range, until a pass cuts the work up otherwise. */
export interface Nest {
  readonly kernel: Kernel;
  readonly space: readonly Dimension[];
}

export function spaceOfRange(bounds: Bounds, dimensions: number): Dimension[] {
  return Array.from({ length: dimensions }, (_, k) => {
    const start = bounds.input(SLOT.start + k);
    return { start: bounds.prove(start, 'eq', 0) ? 0 : start, count: bounds.input(SLOT.count + k) };
  });
}

export function extentsOf(bounds: Bounds, space: readonly Dimension[]): Extent[] {
  return space.map(({ start, count }) => ({ first: start, last: bounds.sub(bounds.add(start, count), 1) }));
}
