/**
 * Sizes the arena, which holds the arrays and strings that escape from items. A short first launch shows how much an item
 * takes, and a range that needs more than the largest arena runs in several launches.
 */
import type { Transfers } from '../../compiler/transfers';
import type { Loader } from './loader';

/** In elements. Pages that are never written cost nothing. */
const LEAST_ROOM = 1 << 20;
const MOST_ROOM = 1 << 25;
/** The least room holds the longest local array of each of these. */
const FIRST_ITEMS = 256;
/** Later items may well take more. One that finds the arena full goes to V8. */
const MARGIN = 4;

const takenPerItem = new WeakMap<Transfers, number>();

/** The room to give the next launch, and the most items that it should run. */
export function arenaOf(transfers: Transfers, total: number): { room: number; items: number } {
  const taken = takenPerItem.get(transfers);
  if (taken === undefined) return { room: LEAST_ROOM, items: transfers.arenaCursor ? FIRST_ITEMS : total };
  const perItem = Math.ceil(MARGIN * (taken + 1));
  const room = Math.min(Math.max(perItem * total, LEAST_ROOM), MOST_ROOM);
  return { room, items: Math.ceil(room / perItem) };
}

export function learnFromArena({ transfers, reading }: Loader, items: number): void {
  if (!transfers.arenaCursor || items === 0) return;
  const taken = Number(reading.shapes.memories.get(transfers.arenaCursor.addressSlot)![0]) / items;
  takenPerItem.set(transfers, Math.max(taken, (takenPerItem.get(transfers) ?? 0) / 2));
}
