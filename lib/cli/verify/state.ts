/** The data that a loop can reach, saved so that the loop can run twice from one start. Runs no user code. */
import { types } from 'node:util';
import { parseFunction } from '../../compiler/lower/parse';
import type { Lowered } from '../../compiler/lower';
import { firstDifference } from '../../difference';
import { readVariables, Unreadable, type AnyFunction, type PrivateName } from '../../dispatch/closure';
import { residentOf } from '../../dispatch/gpu/residents';
import {
  arrayClassOf,
  bufferOfView,
  isSharedMemory,
  lengthOf,
  newTypedArray,
  sourceOf,
  type TypedArray,
} from '../../dispatch/intrinsics';
import { aliasesVariables, type Reading } from '../../dispatch/reading';

/** Something that holds values. What `read` gives stays as it is when the cell changes. */
interface Cell<Contents = unknown> {
  name(): string;
  read(): Contents;
  write(contents: Contents): void;
}

type Properties = Record<string | symbol, unknown>;

/** Names are spelt out only for a difference, as a table may have millions of rows. */
export type Named = readonly [name: () => string, value: unknown];

const { set: setElements } = Object.getPrototypeOf(Int8Array.prototype) as Int8Array;

function copyOf(array: TypedArray): TypedArray {
  const copy = newTypedArray(arrayClassOf(array)!, lengthOf(array));
  if (copy.length > 0) Reflect.apply(setElements, copy, [array]);
  return copy;
}

function propertiesOf(object: object): Properties {
  const properties = Object.setPrototypeOf(Array.isArray(object) ? [] : {}, null) as Properties;
  for (const key of Reflect.ownKeys(object)) {
    const found = Object.getOwnPropertyDescriptor(object, key)!;
    if ('value' in found) properties[key] = found.value;
  }
  return properties;
}

function restoreProperties(object: object, saved: Properties): void {
  const present = propertiesOf(object);
  for (const key of Reflect.ownKeys(present)) if (!Object.hasOwn(saved, key)) Reflect.deleteProperty(object, key);
  for (const key of Reflect.ownKeys(saved))
    if (!Object.is(present[key], saved[key])) Reflect.set(object, key, saved[key]);
}

function arrayCell(name: () => string, view: ArrayBufferView): Cell<TypedArray> {
  const resident = residentOf(view);
  if (resident) return { name, read: () => resident.read() as TypedArray, write: (saved) => resident.write(saved) };
  const array = arrayClassOf(view)
    ? (view as TypedArray)
    : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  const write = (saved: TypedArray): void => void (saved.length > 0 && Reflect.apply(setElements, array, [saved]));
  return { name, read: () => copyOf(array), write };
}

function privateNamesOf({ transfers }: Lowered, reading: Reading): Map<PrivateName, string> {
  const keys = [
    ...reading.propertiesRead.map(([, key]) => key),
    ...transfers.states.flatMap(({ place }) => ('key' in place ? [place.key] : [])),
    ...transfers.tables.flatMap(({ columns }) => [...columns.values()].map(({ key }) => key)),
  ];
  const names = keys.flatMap((key) => (typeof key === 'object' ? [[reading.accessTo(key), key.name] as const] : []));
  return new Map(names.filter(([access]) => access.kind === 'field'));
}

/** The variables of the functions that a kernel calls, which give its data the names that the user knows. */
function variablesOf({ shapes }: Reading): Named[] {
  return shapes.objects.flatMap((fn) => {
    if (typeof fn !== 'function') return [];
    try {
      const { freeNames } = parseFunction(sourceOf(fn as AnyFunction));
      const values = readVariables(fn as AnyFunction, freeNames);
      return freeNames.flatMap((name, k): Named[] => (Unreadable.is(values[k]) ? [] : [[() => name, values[k]]]));
    } catch {
      // A built-in has no text.
      return [];
    }
  });
}

/**
 * Tells the views that the loop does not use, and that must be left alone: other threads may be writing a shared one, and
 * another view of the loop's own memory would show the payloads of NaNs.
 */
function bystandersOf(
  { transfers }: Lowered,
  { shapes }: Reading,
  given: readonly Named[],
): (view: ArrayBufferView) => boolean {
  const used = new Set([...shapes.objects, ...given.map(([, value]) => value)]);
  // The rows of a table are not among the shapes. Those that are written are never shared.
  const covered = new Set(transfers.tables.length > 0 ? [] : [...shapes.memories.values()].map(bufferOfView));
  return (view) => {
    const buffer = bufferOfView(view);
    return !used.has(view) && !used.has(buffer) && (isSharedMemory(buffer) || covered.has(buffer));
  };
}

function cellsOf(lowered: Lowered, reading: Reading, given: readonly Named[]): Cell[] {
  const cells: Cell[] = [];
  const names = new Map<object, () => string>();
  const add = ([name, value]: Named): void => {
    const object = residentOf(value)?.host ?? value;
    if (Object(object) === object && !names.has(object as object)) names.set(object as object, name);
  };
  const privateNames = privateNamesOf(lowered, reading);
  const isBystander = bystandersOf(lowered, reading, given);

  const visit = (object: object, name: () => string): void => {
    if (types.isProxy(object) || aliasesVariables(object)) return;
    if (ArrayBuffer.isView(object)) return void (isBystander(object) || cells.push(arrayCell(name, object)));
    // A kernel can make views of a buffer.
    if (types.isAnyArrayBuffer(object) && object.byteLength > 0) add([name, new Uint8Array(object)]);
    cells.push({
      name,
      read: () => propertiesOf(object),
      write: (saved: Properties) => restoreProperties(object, saved),
    });
    const properties = propertiesOf(object);
    for (const key of Reflect.ownKeys(properties)) {
      const step = (): string => (typeof key === 'string' && /^\D/.test(key) ? `.${key}` : `[${String(key)}]`);
      add([() => name() + step(), properties[key]]);
    }
    if (types.isMap(object)) Map.prototype.forEach.call(object, (value) => add([() => `${name()}.get(…)`, value]));
    for (const [access, key] of privateNames) {
      if (!access.has(object)) continue;
      const field: Cell = {
        name: () => `${name()}.${key}`,
        read: () => access.get(object),
        write: (value) => access.set(object, value),
      };
      cells.push(field);
      add([field.name, field.read()]);
    }
  };

  const visited = new Set<object>();
  const unnamed = reading.shapes.objects.map((object): Named => [() => '(a captured object)', object]);
  for (const roots of [[...variablesOf(reading), ...given], unnamed]) {
    roots.forEach(add);
    for (const [object, name] of names) if (!visited.has(object) && visited.add(object)) visit(object, name);
  }
  const variables = reading.bindings.map((binding, k): Cell => ({
    name: () => reading.variablesWritten[k][1],
    read: () => binding.get(),
    write: (value) => binding.set(value),
  }));
  return [...variables, ...cells];
}

export class State {
  private readonly cells: Cell[];
  private readonly start: unknown[];

  /** `given` is what the call was given. */
  constructor(lowered: Lowered, reading: Reading, given: readonly Named[]) {
    this.cells = cellsOf(lowered, reading, given);
    this.start = this.read();
  }

  read(): unknown[] {
    return this.cells.map((cell) => cell.read());
  }

  restore(): void {
    this.cells.forEach((cell, k) => cell.write(this.start[k]));
  }

  /** Names the first place at which an earlier `read` differs from the present, which V8 has made. */
  differenceOf(actual: readonly unknown[]): string | undefined {
    for (const [k, cell] of this.cells.entries()) {
      const expected = cell.read();
      if (firstDifference(expected, actual[k], '')) return firstDifference(expected, actual[k], cell.name());
    }
    return undefined;
  }
}
