/** Finds the objects of each table, and the value of each place, and sorts the values into their kinds. */
import { types } from 'node:util';
import { Unsupported } from '../../compiler/obstacle';
import type {
  Column,
  Elements,
  Field,
  Form,
  Kind,
  Sighting,
  State,
  Storage,
  Table,
  Transfers,
} from '../../compiler/transfers';
import type { Key, Primitive, Shape } from '../../compiler/world';
import { arrayClassOf, lengthOf } from '../intrinsics';
import type { Reading } from '../reading';
import { BATCH, inBatches, type Steps } from '../steps';
import { Gathered } from './gathered';
import { accessTo, NOTHING, refusal, type Access } from './places';

/** A quick survey looks at this many rows of each table, and elements of each row. */
const SAMPLE = 32;
/** A column with more strings than this, or longer ones, holds text and not tags. */
const MOST_TAGS = 6;
const LONGEST_TAG = 32;
const MOST_ELEMENTS = 2 ** 31 - 1;
/** One store at a wild index makes a length that no copy could hold, at no cost to V8. */
const LONGEST_SPARSE = 2 ** 20;
/** The room for what an array that is pushed to may gain: this many elements for each item, up to a limit. */
const PUSHES_PER_ITEM = 4;
const MOST_PUSHES = 2 ** 24;

/** In milliseconds: about the least that it takes to check and copy a place, and to look up an object's row. */
const PLACE_TIME = 12e-6;
const IDENTITY_TIME = 50e-6;
/** A map of more objects than this no longer fits the cache. */
const MOST_CACHED_IDENTITIES = 2 ** 17;
const DISTANT_IDENTITY_TIME = 300e-6;

/** Copying the data would take longer than V8 needs for the loop. */
export class CostlyCopy extends Error {}

export interface Survey {
  readonly pin: (object: object | null) => Shape;
  readonly thorough: boolean;
}

const formOf = (object: object): Form =>
  Array.isArray(object) ? 'Array' : ((arrayClassOf(object) as Form | undefined) ?? 'Object');

export class Loader {
  /** By table. */
  readonly rows: object[][];
  readonly gathered = new Map<Storage, Gathered>();
  private readonly numbers: (Map<object, number> | undefined)[];
  private readonly sightings = new Map<Storage, Sighting>();
  private readonly limit: number;
  private expectedTime = 0;

  /** Without `survey`, a value with no kind only shows that the kernel does not suit this call. */
  constructor(
    readonly transfers: Transfers,
    readonly reading: Reading,
    private readonly survey?: Survey,
  ) {
    const { tables } = transfers;
    this.rows = tables.map(({ root }) => (root === undefined ? [] : [reading.shapes.objectOf(root)]));
    this.numbers = tables.map((table) =>
      table.needsIdentity || isWritten(table) ? new Map(this.rows[table.id].map((root) => [root, 0])) : undefined,
    );
    this.limit = survey && !survey.thorough ? SAMPLE : Infinity;
  }

  /** Throws `Unsupported` for data that compiled code cannot use, unless this is a survey. */
  *gather(): Steps<Sighting[]> {
    try {
      for (const state of this.transfers.states) {
        const [entry, { access, source }] = [this.entryOf(state), this.accessToState(state)];
        access.read(source, 0, 1, entry, this.sorter(entry, undefined, ''));
      }
      const done = this.rows.map(() => 0);
      for (const { columns, elements } of this.transfers.tables)
        for (const column of [...columns.values(), ...(elements ? [elements] : [])]) this.entryOf(column);
      for (let grew = true; grew;) {
        grew = false;
        for (const table of this.transfers.tables) {
          const all = this.rows[table.id];
          if (done[table.id] === all.length) continue;
          const rows = all.slice(done[table.id], Math.min(this.limit, done[table.id] + BATCH));
          done[table.id] += rows.length;
          grew ||= rows.length > 0;
          yield* this.gatherRows(table, rows);
          yield;
        }
      }
    } catch (error) {
      if (!this.survey || !(error instanceof Unsupported)) throw error;
    }
    return [...this.sightings.values()];
  }

  /** For a table that is written. */
  holds({ id }: Table, object: object): boolean {
    return this.numbers[id]!.has(object);
  }

  /** In the order in which the loop can add them to a row. */
  writtenFields({ columns }: Table): Field[] {
    return [...columns.values()]
      .filter(({ isWritten }) => isWritten)
      .sort((a, b) => a.follows!.length - b.follows!.length);
  }

  addedFields(table: Table): Field[] {
    return this.writtenFields(table).filter((field) => this.entryOf(field).isLacking);
  }

  accessTo(column: Column, key: Key | undefined): Access {
    if (typeof key !== 'object') return accessTo(column, key);
    const { has, get, set } = this.reading.accessTo(key);
    const read = (object: object): unknown => {
      if (column.isWritten && !has(object)) throw refusal('an object lacks a private field that the loop writes');
      return column.isRead && has(object) ? get(object) : NOTHING;
    };
    return accessTo(column, { get: read, set });
  }

  accessToState(state: State): { access: Access; source: readonly unknown[] } {
    const { place, isRead } = state;
    if ('owner' in place)
      return { access: this.accessTo(state, place.key), source: [this.reading.shapes.objectOf(place.owner)] };
    const binding = this.reading.bindings[place.binding];
    const access = accessTo(state, { get: () => (isRead ? binding.get() : NOTHING), set: (_, v) => binding.set(v) });
    return { access, source: [binding] };
  }

  private entryOf(column: Column): Gathered {
    const { storage } = column;
    return this.gathered.get(storage) ?? this.gathered.set(storage, new Gathered(column)).get(storage)!;
  }

  /** `later` will be counted when its turn comes, but is no reason to wait for that. */
  private expect(time: number, later = 0): void {
    this.expectedTime += time;
    if (this.expectedTime + later > this.reading.call.timeInV8) throw new CostlyCopy();
  }

  private timeForRows({ id, columns }: Table, count: number): number {
    const isLarge = Math.max(count, this.rows[id].length) > MOST_CACHED_IDENTITIES;
    const identity = !this.numbers[id] ? 0 : isLarge ? DISTANT_IDENTITY_TIME : IDENTITY_TIME;
    return count * (PLACE_TIME * (columns.size + 1) + identity);
  }

  private timeForChildren({ storage: { kinds } }: Elements, count: number): number {
    return kinds.length === 1 && kinds[0].is === 'row' ? this.timeForRows(kinds[0].table, count) : 0;
  }

  private *gatherRows(table: Table, rows: readonly object[]): Steps {
    const { columns, elements } = table;
    this.expect(this.timeForRows(table, rows.length));
    for (const [name, column] of columns) {
      const entry = this.entryOf(column);
      this.accessTo(column, column.key).read(rows, 0, rows.length, entry, this.sorter(entry, table, name));
    }
    if (!elements) return;
    const entry = this.entryOf(elements);
    const isCopied = table.form === 'Array' && (elements.isRead || elements.isWritten);
    const [access, sort] = [this.accessTo(elements, undefined), this.sorter(entry, table, '[]')];
    let start = (entry.starts.at(-1) ?? 0) + (entry.lengths.at(-1) ?? 0);
    let unbroken = 0;
    for (const row of rows as readonly unknown[][]) {
      const length = table.form === 'Array' ? row.length : lengthOf(row);
      if (table.form === 'Array' && Object.hasOwn(row, '-1')) throw refusal('an array has an element at index -1');
      const room = table.root === undefined ? length : this.roomFor(elements, row);
      if (start + room > MOST_ELEMENTS) throw refusal('plain arrays hold over 2^31 elements');
      entry.starts.push(start);
      entry.lengths.push(length);
      entry.stride = Math.max(entry.stride, room);
      start += length;
      if (!isCopied) continue;
      this.expect(PLACE_TIME * room, this.timeForChildren(elements, length));
      if (length > Math.max(LONGEST_SPARSE, 16 * this.reading.loop.total) && !(length >>> 1 in row))
        throw refusal('a plain array is very long and sparse');
      const count = Math.min(room, this.limit);
      if (count <= BATCH) access.read(row, 0, count, entry, sort);
      else yield* inBatches(count, (from, to) => access.read(row, from, to, entry.reserve(count - from), sort));
      if ((unbroken += count) < BATCH) continue;
      unbroken = 0;
      yield;
    }
  }

  /** An array can grow where nothing in the loop would notice the new length, or where the kernel keeps it. */
  private roomFor({ isWritten, isResized, lengthIsRead, isAtOwnIndex }: Elements, array: unknown[]): number {
    const { starts, counts, total } = this.reading.loop;
    const canGrow =
      isWritten && Object.isExtensible(array) && Object.getOwnPropertyDescriptor(array, 'length')!.writable;
    if (isResized && !canGrow) throw refusal('an array whose length the loop changes is frozen or sealed');
    if (isResized) return array.length + Math.min(PUSHES_PER_ITEM * total, MOST_PUSHES);
    if (!canGrow || lengthIsRead) return array.length;
    return Math.max(
      array.length,
      // A range that starts far past the end would leave a gap that costs more than the loop.
      isAtOwnIndex && starts[0] <= array.length + total
        ? starts[0] + counts[0]
        : array.length === 0
          ? Math.min(total, MOST_PUSHES)
          : 0,
    );
  }

  /** Gives a place its tag, and keeps its value. Neighbours tend to be of one kind. */
  private sorter(entry: Gathered, holder: Table | undefined, key: string): (value: unknown, at: number) => void {
    const { storage } = entry.column;
    const { kinds } = storage;
    let tag = 0;
    return (value, at) => {
      if (typeof value === 'symbol' && value !== NOTHING) throw refusal('an array or an object holds a symbol');
      if (typeof value === 'bigint' && BigInt.asIntN(128, value) !== value) throw refusal('a BigInt has over 127 bits');
      if (typeof value === 'object' && types.isProxy(value)) throw refusal('an array or an object holds a proxy');
      if (!(tag >= 0 && tag < kinds.length && this.fits(kinds[tag], value))) tag = this.tagOf(kinds, value);
      if (tag < 0) {
        if (!this.sightings.has(storage))
          this.sightings.set(storage, { storage, holder, key, found: this.describe(storage, value) });
        return;
      }
      const kind = kinds[tag];
      entry.tags[at] = tag;
      if (kind.is === 'row') entry.numbers[at] = this.rowOf(kind.table, value as object);
      else if (kind.is === 'boolean') entry.numbers[at] = value ? 1 : 0;
      else if (kind.is === 'text' || kind.is === 'bigint') entry.others[at] = value;
    };
  }

  private tagOf(kinds: readonly Kind[], value: unknown): number {
    return kinds.findIndex((kind) => this.fits(kind, value));
  }

  private fits(kind: Kind, value: unknown): boolean {
    switch (kind.is) {
      case 'number':
      case 'boolean':
      case 'bigint':
        return typeof value === kind.is;
      case 'absent':
        return value === NOTHING;
      case 'constant':
        return value === kind.value;
      case 'text':
        return kind.isPool && typeof value === 'string';
      case 'reference':
        return typeof value === 'function' && value === this.reading.shapes.objectOf(kind.shape.reference);
      case 'row': {
        if (typeof value !== 'object' || value === null) return false;
        const { prototype, form } = kind.table;
        const expected = 'reference' in prototype ? this.reading.shapes.objectOf(prototype.reference) : null;
        return Object.getPrototypeOf(value) === expected && formOf(value) === form;
      }
      default:
        return false;
    }
  }

  private describe({ kinds }: Storage, value: unknown): Sighting['found'] {
    const type = typeof value;
    if (!this.survey || value === NOTHING) return { is: 'absent' };
    if (type === 'number' || type === 'boolean' || type === 'bigint') return { is: type };
    const mayBeTag = kinds.length < MOST_TAGS && !this.reading.shapes.looseStrings;
    if (typeof value === 'string' && (value.length > LONGEST_TAG || !mayBeTag)) return { is: 'text' };
    if (value === null || (typeof value !== 'object' && typeof value !== 'function'))
      return { is: 'constant', value: value as Primitive };

    const shape = this.survey.pin(typeof value === 'function' ? value : Object.getPrototypeOf(value));
    const form = typeof value === 'function' ? undefined : formOf(value);
    if (shape.kind === 'opaque' || (form as string) === 'Float16Array')
      throw refusal('an array holds an object that cannot be compiled');
    return form
      ? { is: 'row', form, prototype: shape, keys: form === 'Object' ? Object.getOwnPropertyNames(value) : [] }
      : { is: 'reference', shape };
  }

  private rowOf({ id }: Table, object: object): number {
    const known = this.numbers[id]?.get(object);
    if (known !== undefined) return known;
    this.numbers[id]?.set(object, this.rows[id].length);
    return this.rows[id].push(object) - 1;
  }
}

export function isWritten({ columns, elements }: Table): boolean {
  return elements?.isWritten === true || [...columns.values()].some((column) => column.isWritten);
}
