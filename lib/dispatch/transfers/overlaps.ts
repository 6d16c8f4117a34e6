/** A copy is right only if nothing else in the loop reaches the same data in another way, while either writes it. */
import { addon } from '../../addon';
import { Unsupported } from '../../compiler/obstacle';
import type { Table } from '../../compiler/transfers';
import type { Key, Memory } from '../../compiler/world';
import { bufferOf, byteLengthOf, isSharedMemory } from '../intrinsics';
import { aliasesVariables } from '../reading';
import { frame } from '../shapes';
import { inBatches, someInBatches, type Steps } from '../steps';
import { isWritten, type Loader } from './loader';
import { refusal } from './places';

const TWO_WAYS = 'the loop writes an object or an array that it also reaches in another way';

const nameOf = (key: Key): string | symbol => (typeof key === 'object' ? `${key.name} ${key.declaration}` : key);

const isIndex = (key: string | symbol): boolean => typeof key === 'string' && /^\d/.test(key);

const someRow = (rows: readonly object[], test: (row: object) => boolean): Steps<boolean> =>
  someInBatches(rows.length, (k) => test(rows[k]));

function touches({ form, columns, elements }: Table, key: string | symbol | undefined, forWriting: boolean): boolean {
  const isElement = form !== 'Object' && (key === undefined || key === 'length' || isIndex(key));
  const column = isElement ? elements : [...columns.values()].find((each) => nameOf(each.key) === key);
  return column !== undefined && (column.isWritten || !forWriting);
}

function keysOf({ columns, elements }: Table): (string | symbol | undefined)[] {
  return [...[...columns.values()].map(({ key }) => nameOf(key)), ...(elements ? [undefined] : [])];
}

/** The full test is slow, and only a namespace, which has no prototype, or the elements of `arguments` need it. */
function holdsVariables({ prototype, columns }: Table, rows: readonly object[]): Steps<boolean> {
  const isSuspect = !('reference' in prototype) || [...columns.values()].some(({ key }) => isIndex(nameOf(key)));
  return someRow(rows, isSuspect ? aliasesVariables : (row) => row === globalThis);
}

export function* assertObjectsApart(loader: Loader): Steps {
  const { rows, reading } = loader;
  const { tables, states } = loader.transfers;
  const clash = (a: Table, b: Table): boolean =>
    keysOf(a).some((key) => touches(a, key, true) && touches(b, key, false)) ||
    [a, b].every((table) => loader.addedFields(table).length > 0);
  for (const table of tables.filter(isWritten)) {
    if (!loader.addedFields(table).every(({ follows }, k, added) => k === 0 || follows!.includes(added[k - 1])))
      throw new Unsupported(
        'the loop adds properties to objects in an order that can vary',
        'give them those properties first',
      );
    const isMine = (object: object): boolean => loader.holds(table, object);
    // The kernel reaches a root only through its table.
    const root = table.root === undefined ? undefined : rows[table.id][0];
    const rivals = tables.filter((other) => other !== table && clash(table, other));
    for (const other of rivals) if (yield* someRow(rows[other.id], isMine)) throw refusal(TWO_WAYS);
    const isRead = reading.propertiesRead.some(
      ([object, key]) => isMine(object) && object !== root && touches(table, nameOf(key), true),
    );
    if (isRead || reading.listed.some(isMine)) throw refusal(TWO_WAYS);
  }
  for (const table of tables) {
    const isAtRisk = table.form === 'Object' && (reading.bindings.length > 0 || isWritten(table));
    if (isAtRisk && (yield* holdsVariables(table, rows[table.id]))) throw refusal(TWO_WAYS);
  }
  for (const { place } of states) {
    if ('binding' in place) continue;
    const owner = reading.shapes.objectOf(place.owner);
    for (const table of tables.filter((each) => touches(each, nameOf(place.key), false)))
      if (yield* someRow(rows[table.id], (row) => row === owner)) throw refusal(TWO_WAYS);
  }
}

/** `written` is what the kernel writes in place. */
export function* assertBytesApart({ transfers: { tables }, rows, reading }: Loader, written: readonly Memory[]): Steps {
  const typed = tables.filter(({ form, elements }) => form !== 'Object' && form !== 'Array' && elements?.isRead);
  if (typed.length === 0) return;
  // A copy goes back whole, over whatever other threads have written meanwhile.
  const isShared = (row: object): boolean => isSharedMemory(bufferOf(row));
  for (const table of typed.filter(({ elements }) => elements!.isWritten)) {
    if (yield* someRow(rows[table.id], isShared))
      throw refusal('the loop writes shared typed arrays that are held in an array');
  }
  const spanOf = (array: object, writes: boolean) => {
    const start = addon().addressOf(array as ArrayBufferView);
    return { start, end: start + byteLengthOf(array), writes, isCopy: true };
  };
  const spans: ReturnType<typeof spanOf>[] = [];
  for (const { id, elements } of typed) {
    yield* inBatches(rows[id].length, (from, to) => {
      for (let k = from; k < to; k++) spans.push(spanOf(rows[id][k], elements!.isWritten));
    });
  }
  for (const [slot, array] of reading.shapes.memories) {
    const start = frame[slot];
    spans.push({
      start,
      end: start + array.byteLength,
      writes: written.some(({ addressSlot }) => addressSlot === slot),
      isCopy: false,
    });
  }
  // The farthest end so far of each sort of span: copied or not, written or not.
  const ends = [0, 0, 0, 0];
  for (const { start, end, writes, isCopy } of spans
    .filter((span) => span.end > span.start)
    .sort((a, b) => a.start - b.start)) {
    if (ends.some((before, sort) => before > start && (isCopy || sort & 2) && (writes || sort & 1)))
      throw refusal(TWO_WAYS);
    const sort = 2 * Number(isCopy) + Number(writes);
    ends[sort] = Math.max(ends[sort], end);
  }
}
