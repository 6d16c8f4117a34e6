/**
 * Finds loops whose next row uses the same cache lines again, as a transposition and a matrix product do. They run in
 * tiles, so that the lines are still there.
 */
import { accessesIn, arrayOf, collect, indexOf, type Access } from '../ir/ir';
import { valueOf } from '../ranges/bounds';
import type { Analysed } from './settle';

export const TILE_ROWS = 64;
const LINE_BYTES = 64;
/** A row that touches fewer lines leaves them in the cache for the next. */
const SHORTEST_ROW = 64;

/** Tiles give the same result whatever the sizes are, so this asks for no guard. */
export function gainsFromTiles({ kernel, facts }: Analysed, rowLength: number): boolean {
  const { items, root } = kernel;
  if (items.length !== 2 || rowLength < SHORTEST_ROW) return false;
  const inLoops = new Set(collect(root.body, 'loop').flatMap((loop) => accessesIn(loop.body)));
  const isReused = (access: Access): boolean => {
    const terms = facts.at(access)?.range(indexOf(access)).affine?.terms;
    const [down, along] = items.map((item) => Math.abs(valueOf(terms?.get(item) ?? 0)) * arrayOf(access).element.bytes);
    return inLoops.has(access) ? down === 0 && along > 0 : down > 0 && down < LINE_BYTES / 2 && along >= LINE_BYTES;
  };
  return accessesIn(root.body).some(isReused);
}
