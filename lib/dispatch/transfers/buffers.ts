/** Puts the gathered values in memory for the kernel. */
import { ELEMENTS, type Element } from '../../compiler/elements';
import type { Elements, Kind, Storage, Table } from '../../compiler/transfers';
import type { Memory } from '../../compiler/world';
import { newTypedArray, type TypedArray } from '../intrinsics';
import { frame, unitsOf, type Shapes } from '../shapes';
import { arenaOf } from './arenas';
import type { Gathered } from './gathered';
import type { Loader } from './loader';
import { refusal } from './places';

/** Rows that are written are padded to the longest, which may cost this many times their size. */
const MOST_PADDING = 8;
const FREE_PADDING = 1 << 20;

export function arrayFor(element: Element, length: number): TypedArray {
  if (element.bytes === 16) return new BigUint64Array(2 * length);
  return newTypedArray(Object.keys(ELEMENTS)[Object.values<Element>(ELEMENTS).indexOf(element)], length);
}

/** A 16-byte element is two words, the low one first. */
export function readElement(array: TypedArray, { bytes }: Element, index: number): number | bigint {
  return bytes < 16
    ? array[index]
    : BigInt.asIntN(128, (array[2 * index] as bigint) | ((array[2 * index + 1] as bigint) << 64n));
}

export function writeElement(array: TypedArray, { bytes }: Element, index: number, value: number | bigint): void {
  if (bytes < 16) array[index] = value;
  else [array[2 * index], array[2 * index + 1]] = [value, (value as bigint) >> 64n];
}

function allocate(shapes: Shapes, memory: Memory, length: number): TypedArray {
  const array = arrayFor(memory.element, length);
  shapes.provide(memory, array, length);
  return array;
}

function allocateStorage(shapes: Shapes, { tags, kinds }: Storage, length: number): void {
  // With one kind, only the length of the tags is used.
  shapes.provide(tags, new Uint8Array(kinds.length > 1 ? length : 0), length);
  for (const kind of kinds) {
    for (const part of kind.parts) allocate(shapes, part, length);
    if (kind.is === 'made') for (const field of kind.fields.values()) allocateStorage(shapes, field, length);
  }
}

/** `places` says where the k-th gathered value goes, if not at k. */
function fillStorage(shapes: Shapes, entry: Gathered, length: number, places?: Int32Array): void {
  const { column, count, tags, numbers, others } = entry;
  const { storage } = column;
  allocateStorage(shapes, storage, length);
  const arrayOf = ({ addressSlot }: Memory): TypedArray => shapes.memories.get(addressSlot)!;
  const copy = (from: Uint8Array | Float64Array, to: TypedArray): void => {
    if (!places) (to as Float64Array).set(from.subarray(0, count));
    else for (let k = 0; k < count; k++) to[places[k]] = from[k];
  };
  const eachOf = (tag: number, put: (place: number, k: number) => void): void => {
    for (let k = 0; k < count; k++) if (tags[k] === tag) put(places ? places[k] : k, k);
  };
  if (storage.kinds.length > 1) copy(tags, arrayOf(storage.tags));
  storage.kinds.forEach((kind: Kind, tag) => {
    const [first, second] = kind.parts.map(arrayOf);
    if (kind.is === 'number') copy(numbers, first);
    // The code trusts the range of these, even where the tag says that they are not used.
    else if (kind.is === 'row' || kind.is === 'boolean') eachOf(tag, (place, k) => (first[place] = numbers[k]));
    else if (kind.is === 'bigint')
      eachOf(tag, (place, k) => writeElement(first, kind.parts[0].element, place, others[k] as bigint));
    else if (kind.is === 'text' && kind.isPool) {
      let pool = '';
      eachOf(tag, (place, k) => {
        [first[place], second[place]] = [pool.length, (others[k] as string).length];
        pool += others[k] as string;
      });
      shapes.provide(kind.units, unitsOf(pool));
    }
  });
}

/** Where each row's elements start in memory. */
export function startsOf({ root }: Table, { isWritten }: Elements, { starts, stride }: Gathered): readonly number[] {
  return isWritten && root === undefined ? starts.map((_, row) => row * stride) : starts;
}

function fillElements({ rows, reading: { shapes } }: Loader, table: Table, elements: Elements, entry: Gathered): void {
  const { lengths, stride } = entry;
  const starts = startsOf(table, elements, entry);
  const packed = lengths.reduce((sum, length) => sum + length, 0);
  const total = table.root !== undefined ? stride : starts === entry.starts ? packed : lengths.length * stride;
  if (total > MOST_PADDING * packed + FREE_PADDING && table.root === undefined)
    throw refusal('arrays that the loop writes differ greatly in length');
  frame[elements.strideSlot] = stride;
  frame[elements.lengths.leastSlot!] = elements.isResized ? 0 : lengths.reduce((a, b) => Math.min(a, b), stride);
  shapes.provide(elements.starts, new Int32Array(starts));
  shapes.provide(elements.lengths, new Int32Array(lengths));
  if (table.form === 'Array') {
    const places = total === packed || table.root !== undefined ? undefined : new Int32Array(packed);
    for (let row = 0; places && row < lengths.length; row++)
      for (let k = 0; k < lengths[row]; k++) places[entry.starts[row] + k] = starts[row] + k;
    return fillStorage(shapes, entry, total, places);
  }
  allocateStorage(shapes, elements.storage, elements.isRead ? total : 0);
  const memory = shapes.memories.get(elements.storage.kinds[0].parts[0].addressSlot) as Float64Array;
  if (elements.isRead) rows[table.id].forEach((row, k) => lengths[k] > 0 && memory.set(row as Float64Array, starts[k]));
}

export function fillBuffers(loader: Loader): void {
  const { transfers, gathered, rows, reading } = loader;
  const { shapes } = reading;
  for (const { storage } of transfers.states) fillStorage(shapes, gathered.get(storage)!, 1);
  for (const table of transfers.tables) {
    frame[table.lastRowSlot] = Math.max(rows[table.id].length - 1, 0);
    for (const { storage } of table.columns.values())
      fillStorage(shapes, gathered.get(storage)!, rows[table.id].length);
    if (table.elements) fillElements(loader, table, table.elements, gathered.get(table.elements.storage)!);
  }
  const { room } = arenaOf(transfers, reading.loop.total);
  for (const memory of transfers.arenas) allocate(shapes, memory, memory === transfers.arenaCursor ? 1 : room);
}
