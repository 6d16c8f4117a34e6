/** Turns what the kernel left in memory back into JavaScript values, and writes those that have changed. */
import { compileFunction } from 'node:vm';
import type { Kind, Storage, Table } from '../../compiler/transfers';
import type { Memory } from '../../compiler/world';
import { newTypedArray, type TypedArray } from '../intrinsics';
import { readElement, startsOf } from './buffers';
import type { Gathered, Loader } from './loader';
import { NOTHING } from './places';

/** Gives the value at a place. */
type Decoder = (place: number) => unknown;
type Made = Extract<Kind, { is: 'made' }>;
type Maker = (prototype: object | null, nothing: symbol, ...fields: Decoder[]) => Decoder;

const makers = new WeakMap<Made, Maker>();

/** A literal with the keys in order gives all the objects one hidden class. Keys go in as JSON, so they stay text. */
function makerOf(kind: Made): Maker {
  if (makers.has(kind)) return makers.get(kind)!;
  const keys = [...kind.fields.keys()];
  const fields = keys.map((_, k) => `field${k}`);
  const isOptional = (key: string): boolean => kind.fields.get(key)!.kinds.some(({ is }) => is === 'absent');
  const entries = keys.map((key, k) =>
    `[${JSON.stringify(key)}]: ${fields[k]}(place)`.replace(/^\[("(?!__proto__").*")\]:/s, '$1:'),
  );
  const source = `'use strict';
    const isPlain = prototype === Object.prototype;
    return (place) => {
      const made = { ${entries.join(', ')} };
      ${keys
        .filter(isOptional)
        .map((key) => `if (made[${JSON.stringify(key)}] === nothing) delete made[${JSON.stringify(key)}];`)
        .join(' ')}
      return isPlain ? made : Object.setPrototypeOf(made, prototype);
    };`;
  makers.set(
    kind,
    compileFunction(source, ['prototype', 'nothing', ...fields], { filename: 'abreast:transfer' }) as Maker,
  );
  return makers.get(kind)!;
}

class Results {
  private readonly identities = new Map<number, unknown>();

  constructor(private readonly loader: Loader) {}

  decoderOf({ tags, kinds }: Storage): Decoder {
    const decoders = kinds.map((kind) => this.decoderOfKind(kind));
    const tagged = this.arrayOf(tags);
    return kinds.length === 1 ? decoders[0] : (place) => decoders[tagged[place] as number](place);
  }

  writeColumn(entry: Gathered, write: (value: unknown, k: number) => void, placeOf = (k: number): number => k): void {
    const decode = this.decoderOf(entry.column.storage);
    for (let k = 0; k < entry.values.length; k++) {
      const value = decode(placeOf(k));
      if (value !== NOTHING && !Object.is(value, entry.values[k])) write(value, k);
    }
  }

  writeElements(table: Table): void {
    const { loader } = this;
    const elements = table.elements!;
    const entry = loader.gathered.get(elements.storage)!;
    const starts = startsOf(table, elements, entry);
    const [decode, access] = [this.decoderOf(elements.storage), loader.accessTo(elements, undefined)];
    const memory = this.arrayOf(elements.storage.kinds[0]?.parts[0] ?? elements.starts) as Float64Array;
    loader.rows[table.id].forEach((row, k) => {
      if (table.form !== 'Array')
        return (
          entry.lengths[k] > 0 && (row as Float64Array).set(memory.subarray(starts[k], starts[k] + entry.lengths[k]))
        );
      const resized = elements.isResized ? (this.arrayOf(elements.lengths)[0] as number) : undefined;
      const length = resized ?? (table.root === undefined ? entry.lengths[k] : entry.stride);
      for (let index = 0; index < length; index++) {
        const value = decode(starts[k] + index);
        if (value !== NOTHING && !Object.is(value, entry.values[entry.starts[k] + index]))
          access.write(row, index, value);
      }
      if (resized !== undefined) (row as unknown[]).length = resized;
    });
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
      case 'reference':
        return () => reading.shapes.objectOf(kind.shape.reference);
      case 'number':
        return (place) => first[place];
      case 'boolean':
        return (place) => first[place] !== 0;
      case 'bigint':
        return (place) => readElement(first, kind.parts[0].element, place);
      case 'row':
        return (place) => rows[kind.table.id][first[place]];
      case 'text': {
        const bytes = Buffer.from(this.arrayOf(kind.units).buffer);
        return (place) => bytes.toString('utf16le', 2 * first[place], 2 * (first[place] + second[place]));
      }
      case 'list': {
        const element = this.decoderOf(kind.elements);
        return this.once(first, (place) => this.makeArray(kind, third[place], (k) => element(second[place] + k)));
      }
      case 'made': {
        const fields = new Map([...kind.fields].map(([key, field]) => [key, this.decoderOf(field)]));
        if (kind.form === 'Object')
          return this.once(first, makerOf(kind)(this.prototypeOf(kind), NOTHING, ...fields.values()));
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
    const array = (kind.form === 'Array' ? [] : newTypedArray(kind.form, length)) as unknown[];
    for (let k = 0; k < length; k++) {
      const element = elementAt(k);
      if (element !== NOTHING) array[k] = element;
    }
    if (array.length !== length) array.length = length;
    const prototype = this.prototypeOf(kind);
    return Object.getPrototypeOf(array) === prototype ? array : Object.setPrototypeOf(array, prototype);
  }

  /** An object that was stored in several places is made for the first. */
  private once(identities: Float64Array, make: Decoder): Decoder {
    if (!this.loader.transfers.sharesIdentities) return make;
    const known = this.identities;
    return (place) => known.get(identities[place]) ?? known.set(identities[place], make(place)).get(identities[place]);
  }
}

/** A state is written once, as soon as it has changed. Bailed items may run between one and the next. */
export function resultsOf(loader: Loader): { writeTables(): void; writeStates(): void } {
  const { transfers, gathered, rows, reading } = loader;
  const results = new Results(loader);
  const unwritten = new Set(transfers.states);
  return {
    writeTables() {
      for (const table of transfers.tables) {
        for (const column of table.columns.values()) {
          const access = loader.accessTo(column, column.key);
          if (column.isWritten)
            results.writeColumn(gathered.get(column.storage)!, (value, k) => access.write(rows[table.id][k], 0, value));
        }
        if (table.elements?.isWritten) results.writeElements(table);
      }
    },
    writeStates() {
      for (const state of unwritten) {
        const { place } = state;
        results.writeColumn(gathered.get(state.storage)!, (value) => {
          unwritten.delete(state);
          if ('binding' in place) reading.bindings[place.binding].set(value);
          else loader.accessTo(state, place.key).write(reading.shapes.objectOf(place.owner), 0, value);
        });
      }
    },
  };
}
