/** Puts the gathered values in memory for the kernel. */
import { ELEMENTS, isSameElement, type Element } from '../../compiler/elements';
import type { Elements, Storage, Table } from '../../compiler/transfers';
import type { Memory } from '../../compiler/world';
import { detachedError } from '../../errors';
import { lengthOf, newTypedArray, type TypedArray } from '../intrinsics';
import { frame, type Shapes } from '../shapes';
import { BATCH, inBatches, type Steps } from '../steps';
import { arenaOf } from './arenas';
import type { Gathered } from './gathered';
import type { Loader } from './loader';
import { refusal } from './places';

/** Rows that are written are padded to the longest, which may cost this many times their size. */
const MOST_PADDING = 8;
const FREE_PADDING = 1 << 20;
const MOST_UNITS = 2 ** 30;
const NUMBERS_PER_BATCH = 16 * BATCH;
/** A row costs about as much as this many of its elements. */
const ROW_WORK = 16;

export function arrayFor(element: Element, length: number): TypedArray {
  if (element.bytes === 16) return new BigUint64Array(2 * length);
  return newTypedArray(Object.entries(ELEMENTS).find(([, each]) => isSameElement(each, element))![0], length);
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
function* fillStorage(shapes: Shapes, entry: Gathered, length: number, places?: Int32Array): Steps {
  const { column, count, tags, numbers, others } = entry;
  const { storage } = column;
  allocateStorage(shapes, storage, length);
  const arrayOf = ({ addressSlot }: Memory): TypedArray => shapes.memories.get(addressSlot)!;
  const copy = (source: Uint8Array | Float64Array, target: TypedArray): Steps => {
    const densely = (from: number, to: number): void => (target as Float64Array).set(source.subarray(from, to), from);
    const toPlaces = (from: number, to: number): void => {
      for (let k = from; k < to; k++) target[places![k]] = source[k];
    };
    return inBatches(count, places ? toPlaces : densely, NUMBERS_PER_BATCH);
  };
  const eachOf = (tag: number, put: (place: number, k: number) => void): Steps =>
    inBatches(count, (from, to) => {
      for (let k = from; k < to; k++) if (tags[k] === tag) put(places ? places[k] : k, k);
    });
  if (storage.kinds.length > 1) yield* copy(tags, arrayOf(storage.tags));
  for (const [tag, kind] of storage.kinds.entries()) {
    const [first, second] = kind.parts.map(arrayOf);
    if (kind.is === 'number') yield* copy(numbers, first);
    // The code trusts the range of these, even where the tag says that they are not used.
    else if (kind.is === 'row' || kind.is === 'boolean') yield* eachOf(tag, (place, k) => (first[place] = numbers[k]));
    else if (kind.is === 'bigint')
      yield* eachOf(tag, (place, k) => writeElement(first, kind.parts[0].element, place, others[k] as bigint));
    else if (kind.is === 'text' && kind.isPool) {
      let used = 0;
      yield* eachOf(tag, (place, k) => {
        first[place] = used;
        used += second[place] = (others[k] as string).length;
      });
      if (used > MOST_UNITS) throw refusal('strings hold over 2^30 characters');
      shapes.noteTexts(kind.units, others);
      const bytes = Buffer.from(allocate(shapes, kind.units, used).buffer);
      let written = 0;
      yield* inBatches(count, (from, to) => {
        const batch = others.slice(from, to);
        const text = (storage.kinds.length > 1 ? batch.filter((_, k) => tags[from + k] === tag) : batch).join('');
        written += bytes.write(text, written, 'utf16le');
      });
    }
  }
}

/** Offers a break whenever the rows so far have had a batch of elements. */
export function* eachRow(lengths: readonly number[], visit: (row: number) => void, size = NUMBERS_PER_BATCH): Steps {
  const visitSome = (first: number): number => {
    let row = first;
    for (let work = 0; row < lengths.length && work < size; row++) {
      visit(row);
      work += ROW_WORK + lengths[row];
    }
    return row;
  };
  for (let row = 0; (row = visitSome(row)) < lengths.length;) yield;
}

/** Where each row's elements start in memory. */
export function startsOf({ root }: Table, { isWritten }: Elements, { starts, stride }: Gathered): readonly number[] {
  return isWritten && root === undefined ? starts.map((_, row) => row * stride) : starts;
}

function* fillElements(
  { rows, reading: { shapes } }: Loader,
  table: Table,
  elements: Elements,
  entry: Gathered,
): Steps {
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
    if (places)
      yield* eachRow(lengths, (row) => {
        for (let k = 0; k < lengths[row]; k++) places[entry.starts[row] + k] = starts[row] + k;
      });
    return yield* fillStorage(shapes, entry, total, places);
  }
  allocateStorage(shapes, elements.storage, elements.isRead ? total : 0);
  const memory = shapes.memories.get(elements.storage.kinds[0].parts[0].addressSlot) as Float64Array;
  if (!elements.isRead) return;
  const typed = rows[table.id] as Float64Array[];
  yield* eachRow(lengths, (row) => {
    if (lengthOf(typed[row]) !== lengths[row]) throw detachedError();
    if (lengths[row] > 0) memory.set(typed[row], starts[row]);
  });
}

export function* fillBuffers(loader: Loader): Steps {
  const { transfers, gathered, rows, reading } = loader;
  const { shapes } = reading;
  for (const { storage } of transfers.states) yield* fillStorage(shapes, gathered.get(storage)!, 1);
  for (const table of transfers.tables) {
    frame[table.lastRowSlot] = Math.max(rows[table.id].length - 1, 0);
    for (const { storage } of table.columns.values())
      yield* fillStorage(shapes, gathered.get(storage)!, rows[table.id].length);
    if (table.elements) yield* fillElements(loader, table, table.elements, gathered.get(table.elements.storage)!);
  }
  const { room } = arenaOf(transfers, reading.loop.total);
  for (const memory of transfers.arenas) allocate(shapes, memory, memory === transfers.arenaCursor ? 1 : room);
}
