/** Turns what the kernel left in memory back into JavaScript values, and writes those that have changed. */
import { types } from 'node:util';
import { compileFunction } from 'node:vm';
import type { Kind, Storage, Table } from '../../compiler/transfers';
import type { Memory } from '../../compiler/world';
import { detachedError } from '../../errors';
import { residentOf } from '../gpu/residents';
import { lengthOf, newTypedArray, type TypedArray } from '../intrinsics';
import { BATCH, inBatches, type Steps } from '../steps';
import { eachRow, readElement, startsOf } from './buffers';
import { HeapWatch } from './heap';
import { Identities } from './identities';
import type { Loader } from './loader';
import { NOTHING, type Access, type Changes } from './places';
import { cutterOf } from './texts';

/** Gives the value at a place. */
type Decoder = (place: number) => unknown;
type Constructor = new (...args: unknown[]) => object;
type Made = Extract<Kind, { is: 'made' }>;
type Maker = (base: object | null, prototype: object | null, nothing: symbol, ...fields: Decoder[]) => Decoder;

const NO_KIND = 255;
const OBJECTS_PER_BATCH = 512;
/** Each may have thousands of elements. */
const ARRAYS_PER_BATCH = 32;

const makers = new WeakMap<Made, Maker>();

const mayBeAbsent = ({ kinds }: Storage): boolean => kinds.some(({ is }) => is === 'absent');

/** The keys go in as JSON, so they stay text. Adding them in order gives all the objects one hidden class. */
function makerOf(kind: Made): Maker {
  if (makers.has(kind)) return makers.get(kind)!;
  const fields = [...kind.fields.keys()].map((_, k) => `field${k}`);
  const adds = [...kind.fields].map(([key, field], k) => {
    const condition = mayBeAbsent(field) ? `if (value${k} !== nothing)` : '';
    return `const value${k} = field${k}(place); ${condition} made[${JSON.stringify(key)}] = value${k};`;
  });
  // A literal has no spare room for fields, which can be half of a small object.
  const isLiteral = [...kind.fields].every(([key, field]) => key !== '__proto__' && !mayBeAbsent(field));
  const entries = [...kind.fields.keys()].map((key, k) => `${JSON.stringify(key)}: field${k}(place)`);
  const source = `'use strict';
    if (${isLiteral} && prototype === Object.prototype) return (place) => ({ ${entries.join(', ')} });
    return (place) => {
      const made = Object.create(base);
      ${adds.join('\n')}
      return base === prototype ? made : Object.setPrototypeOf(made, prototype);
    };`;
  const parameters = ['base', 'prototype', 'nothing', ...fields];
  return makers.set(kind, compileFunction(source, parameters, { filename: 'abreast:transfer' }) as Maker).get(kind)!;
}

/** The prototype to build an object on: its own, unless that could see or refuse an assignment to one of the keys. */
function baseFor(prototype: object | null, keys: readonly string[]): object | null {
  for (let above = prototype; above; above = Object.getPrototypeOf(above) as object | null) {
    const intercepts = (key: string): boolean =>
      !(Object.getOwnPropertyDescriptor(above, key) ?? { writable: true }).writable;
    if (types.isProxy(above) || keys.some(intercepts)) return null;
  }
  return prototype;
}

class Results {
  private identities: Identities | undefined;

  private readonly batch: number;
  /** For a kernel that makes objects. */
  private readonly heap: HeapWatch | undefined;

  constructor(private readonly loader: Loader) {
    const { tables, arenaCursor } = loader.transfers;
    const columns = tables.flatMap(({ columns, elements }) => [...columns.values(), ...(elements ? [elements] : [])]);
    const allocates = ({ is }: Kind): boolean => is === 'made' || is === 'text' || is === 'bigint';
    const makes =
      arenaCursor !== undefined || columns.some((each) => each.isWritten && each.storage.kinds.some(allocates));
    this.batch = arenaCursor ? ARRAYS_PER_BATCH : makes ? OBJECTS_PER_BATCH : BATCH;
    this.heap = makes ? new HeapWatch() : undefined;
  }

  decoderOf({ tags, kinds }: Storage): Decoder {
    const decoders = kinds.map((kind) => this.decoderOfKind(kind));
    const tagged = this.arrayOf(tags);
    return kinds.length === 1 ? decoders[0] : (place) => decoders[tagged[place] as number](place);
  }

  changesOf(storage: Storage): Changes {
    const { kinds } = storage;
    const entry = this.loader.gathered.get(storage)!;
    const tags = this.arrayOf(storage.tags) as Uint8Array;
    const firsts = kinds.map(({ parts }) => parts[0] && (this.arrayOf(parts[0]) as Float64Array));
    const decoders = kinds.map((kind) => this.decoderOfKind(kind));
    const other = (place: number, at: number): unknown => {
      const tag = tags.length > 0 ? tags[place] : 0;
      if (tag !== entry.tags[at]) return decoders[tag](place);
      const { is, parts } = kinds[tag];
      if (parts.length === 0 || ((is === 'row' || is === 'boolean') && firsts[tag][place] === entry.numbers[at]))
        return NOTHING;
      const value = decoders[tag](place);
      return value === entry.others[at] ? NOTHING : value;
    };
    return { entry, tags, numbers: firsts[entry.numberTag], other };
  }

  /** Writes places of one column, or the elements of one long array. */
  write(access: Access, source: readonly unknown[], count: number, at: number, place: number, changes: Changes): Steps {
    const writeSome = (from: number, to: number): void => {
      access.write(source, from, to, at, place, changes);
      this.heap?.assertRoom();
    };
    return inBatches(count, writeSome, this.batch);
  }

  *writeElements(table: Table): Steps {
    const { loader } = this;
    const elements = table.elements!;
    const changes = this.changesOf(elements.storage);
    const { entry, numbers } = changes;
    const [starts, access] = [startsOf(table, elements, entry), loader.accessTo(elements, undefined)];
    const memory = numbers ?? (this.arrayOf(elements.storage.kinds[0]?.parts[0] ?? elements.starts) as Float64Array);
    const resized = elements.isResized ? (this.arrayOf(elements.lengths)[0] as number) : undefined;
    const rows = loader.rows[table.id] as unknown[][];
    if (table.form === 'Array' && table.root !== undefined) {
      yield* this.write(access, rows[0], resized ?? entry.stride, entry.starts[0], starts[0], changes);
      if (resized !== undefined) rows[0].length = resized;
      return;
    }
    const writeRow = (k: number): void => {
      const length = entry.lengths[k];
      if (table.form === 'Array') access.write(rows[k], 0, length, entry.starts[k], starts[k], changes);
      else if (lengthOf(rows[k]) < length) throw detachedError();
      else if (length > 0) (rows[k] as unknown as Float64Array).set(memory.subarray(starts[k], starts[k] + length));
      this.heap?.assertRoom();
    };
    yield* eachRow(entry.lengths, writeRow, this.batch);
  }

  private arrayOf({ addressSlot }: Memory): TypedArray {
    return this.loader.reading.shapes.memories.get(addressSlot)!;
  }

  private decoderOfKind(kind: Kind): Decoder {
    const { rows, reading } = this.loader;
    const [first, second, third] = kind.parts.map((part) => this.arrayOf(part)) as Float64Array[];
    switch (kind.is) {
      case 'absent':
        return () => NOTHING;
      case 'constant':
        return () => kind.value;
      case 'reference': {
        const object = reading.shapes.objectOf(kind.shape.reference);
        const given = residentOf(object)?.proxy ?? object;
        return () => given;
      }
      case 'number':
        return (place) => first[place];
      case 'boolean':
        return (place) => first[place] !== 0;
      case 'bigint':
        return (place) => readElement(first, kind.parts[0].element, place);
      case 'row':
        return (place) => rows[kind.table.id][first[place]];
      case 'text': {
        const cut = cutterOf(reading.shapes, kind.units);
        return (place) => cut(first[place], second[place]);
      }
      case 'list': {
        const element = this.decoderOf(kind.elements);
        return this.once(first, (place) => this.makeArray(kind, third[place], (k) => element(second[place] + k)));
      }
      case 'made': {
        const fields = new Map([...kind.fields].map(([key, field]) => [key, this.decoderOf(field)]));
        if (kind.callee) {
          const [Type, args] = [reading.shapes.objectOf(kind.callee.reference) as Constructor, [...fields.values()]];
          return this.once(first, (place) => new Type(...args.map((arg) => arg(place))));
        }
        const prototype = this.prototypeOf(kind);
        if (kind.form === 'Object')
          return this.once(
            first,
            makerOf(kind)(baseFor(prototype, [...fields.keys()]), prototype, NOTHING, ...fields.values()),
          );
        const elements = Array.from({ length: fields.size }, (_, k) => fields.get(String(k)));
        return this.once(first, (place) =>
          this.makeArray(kind, fields.get('length')!(place) as number, (k) => elements[k]!(place)),
        );
      }
    }
  }

  private prototypeOf({ prototype }: Pick<Made, 'prototype'>): object | null {
    return prototype && this.loader.reading.shapes.objectOf(prototype.reference);
  }

  private makeArray(kind: Pick<Made, 'form' | 'prototype'>, length: number, elementAt: Decoder): object {
    if (length > OBJECTS_PER_BATCH / ARRAYS_PER_BATCH) this.heap?.assertRoom();
    let array = (kind.form === 'Array' ? [] : newTypedArray(kind.form, length)) as unknown[];
    for (let k = 0; k < length; k++) {
      const element = elementAt(k);
      if (element !== NOTHING) array[k] = element;
    }
    if (array.length !== length) array.length = length;
    // An array that has grown has room for at least 16 more elements. A copy has none.
    if (kind.form === 'Array') array = array.slice();
    const prototype = this.prototypeOf(kind);
    return Object.getPrototypeOf(array) === prototype ? array : Object.setPrototypeOf(array, prototype);
  }

  /** An object that was stored in several places is made for the first. */
  private once(identities: Float64Array, make: Decoder): Decoder {
    if (!this.loader.transfers.sharesIdentities) return make;
    const known = (this.identities ??= new Identities());
    return (place) => known.get(identities[place]) ?? known.add(identities[place], make(place));
  }
}

function holds({ tags, kinds }: Storage, memory: Memory): boolean {
  const isIt = ({ addressSlot }: Memory): boolean => addressSlot === memory.addressSlot;
  const inKind = (kind: Kind): boolean =>
    kind.parts.some(isIt) || (kind.is === 'made' && [...kind.fields.values()].some((each) => holds(each, memory)));
  return isIt(tags) || kinds.some(inKind);
}

interface Writer {
  writeTables(): Steps;
  /** A state is written once, as soon as it has changed. Bailed items may run between one and the next. */
  writeStates(): void;
  /** The state in this memory is to be written even with its first value, which a bailed item may have changed. */
  insistOn(memory: Memory): void;
}

export function resultsOf(loader: Loader): Writer {
  const { transfers, rows } = loader;
  const results = new Results(loader);
  const unwritten = new Set(transfers.states);
  return {
    *writeTables() {
      for (const table of transfers.tables) {
        const objects = rows[table.id];
        for (const column of loader.writtenFields(table))
          yield* results.write(
            loader.accessTo(column, column.key),
            objects,
            objects.length,
            0,
            0,
            results.changesOf(column.storage),
          );
        if (table.elements?.isWritten) yield* results.writeElements(table);
      }
    },
    insistOn(memory) {
      const state = transfers.states.find(({ storage }) => holds(storage, memory));
      if (!state) return;
      loader.gathered.get(state.storage)!.tags[0] = NO_KIND;
      unwritten.add(state);
    },
    writeStates() {
      for (const state of unwritten) {
        const { access, source } = loader.accessToState(state);
        if (access.write(source, 0, 1, 0, 0, results.changesOf(state.storage)) > 0) unwritten.delete(state);
      }
    },
  };
}
