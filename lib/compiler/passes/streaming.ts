/**
 * Picks the stores that should bypass the cache. A plain store first reads its line from memory, which is a third of
 * the traffic of `out[i] = a[i] + b[i]`.
 */
import type { Body } from '../emit/program';
import { LEAST_STREAMED_BYTES } from '../frame';
import { collect, type Store } from '../ir/ir';
import type { Bounds } from '../ranges/bounds';
import type { Nest } from '../space';
import type { ArrayShape } from '../world';
import type { Aliases } from './aliases';
import { costOf } from './cost';

/** Each row runs up to a gang of items on one lane to reach an aligned address. */
const SHORTEST_ROW = 512;
/** A loop that writes this much of a large shared array is taken to be one of several threads that fill it together. */
const LEAST_STREAMED_PART = 2 << 20;
/** Above this many cycles for each byte written, memory is not what a loop waits for. */
const MOST_CYCLES_PER_BYTE = 0.5;

export function bytesPerItem({ array, values }: Store): number {
  return array.element.bytes * values.length;
}

export function streamingStores(main: Body, aliases: Aliases, space: Nest['space'], bounds: Bounds): Store[] {
  const { body } = main.kernel.root;
  const inLoops = new Set(collect(body, 'loop').flatMap((loop) => collect(loop.body, 'store')));
  const stores = collect(body, 'store').filter((store) => {
    const size = bytesPerItem(store);
    const fillsLines = main.lanes.shapeOf(store.index) === store.values.length && (size & (size - 1)) === 0;
    return (
      fillsLines && size * main.width >= 16 && !inLoops.has(store) && !store.array.scope && !aliases.isRead(store.array)
    );
  });
  const bytes = stores.reduce((sum, store) => sum + bytesPerItem(store), 0);
  if (costOf(body, main) / main.width >= bytes * MOST_CYCLES_PER_BYTE) return [];
  const total = space.map(({ count }) => count).reduce((a, b) => bounds.mul(a, b));
  const isPartOfLarge = ({ array }: Store): boolean =>
    (array as ArrayShape).isShared &&
    bounds.decide(LEAST_STREAMED_BYTES / array.element.bytes, 'le', bounds.input(array.lengthSlot));
  const least = stores.some(isPartOfLarge) ? LEAST_STREAMED_PART : LEAST_STREAMED_BYTES;
  return bounds.decide(least / bytes, 'le', total) && bounds.decide(SHORTEST_ROW, 'le', space.at(-1)!.count)
    ? stores
    : [];
}
