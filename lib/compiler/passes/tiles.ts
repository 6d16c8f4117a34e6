/** Finds loops that walk down the columns of an array, as a transposition does. They run in tiles, which reuse its lines. */
import { accessesIn, arrayOf, collect, indexOf, type Access } from '../ir/ir';
import { valueOf } from '../ranges/bounds';
import type { Analysed } from './settle';

const LINE_BYTES = 64;
/** A row that touches fewer lines leaves them in the cache for the next. */
const SHORTEST_ROW = 64;

/** Tiles give the same result whatever the sizes are, so this asks for no guard. */
export function gainsFromTiles({ kernel, facts }: Analysed, rowLength: number): boolean {
  const { items, root } = kernel;
  if (items.length !== 2 || rowLength < SHORTEST_ROW || collect(root.body, 'loop').length > 0) return false;
  const walksDown = (access: Access): boolean => {
    const terms = facts.at(access)?.range(indexOf(access)).affine?.terms;
    const [down, along] = items.map((item) => Math.abs(valueOf(terms?.get(item) ?? 0)) * arrayOf(access).element.bytes);
    return down > 0 && down < LINE_BYTES / 2 && along >= LINE_BYTES;
  };
  return accessesIn(root.body).some(walksDown);
}
