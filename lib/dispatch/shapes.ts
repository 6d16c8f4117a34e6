/** Describes values to the compiler, and gives them their slots in the frame. Runs no user code. */
import { types } from 'node:util';
import { addon } from '../addon';
import { ELEMENTS, type ArrayClass } from '../compiler/elements';
import { MOST_DERIVED, SLOT } from '../compiler/frame';
import { tooLarge } from '../compiler/obstacle';
import { LISTING_SLOTS } from '../compiler/passes/inspector';
import type { Memory, ObjectShape, Reference, Shape, TextShape } from '../compiler/world';
import { builtinName } from './builtins';
import type { AnyFunction } from './closure';
import { residentOf, type Resident } from './gpu/residents';
import {
  arrayClassOf,
  bufferOfView,
  bytesOfView,
  indexable,
  isSharedMemory,
  lengthOf,
  rememberedSourceOf,
  type TypedArray,
} from './intrinsics';
import type { Loop } from './loop';
import { ENGINE, IN_KERNEL, mirrorOf, type Mirror } from './mirrors';

const MOST_SLOTS = 8192;
/** A longer string is data, and not the name of a mode. */
const LONGEST_CONSTANT = 32;

/** One frame serves every call. One that takes a break before its launch has ended keeps a copy. */
export const frame = new Float64Array(MOST_SLOTS + MOST_DERIVED);
const arrayNames: string[] = [];
const frameWords = new BigInt64Array(frame.buffer);

/** A captured BigInt is known by the first of these widths that holds it. */
const BIGINT_WIDTHS = [
  { bits: 6, signed: false },
  { bits: 32, signed: false },
  { bits: 63, signed: false },
  { bits: 64, signed: false },
  { bits: 64, signed: true },
];

/** Compiled in, since masking with one of these then costs nothing. */
const WORD_MASKS = [2n ** 32n - 1n, 2n ** 64n - 1n];

export function opaque(cause: string, remedy: string): Shape {
  return { kind: 'opaque', obstacle: { cause, remedy } };
}

export const PROXY = opaque('is a proxy', 'read what the body needs before the loop');
const DISPOSED = opaque('is a device array that has been disposed of', 'make another');
const SYMBOL = opaque('is a symbol', 'use a number in its place');
const HALF_FLOATS = opaque('is a kind of typed array that cannot be compiled', 'use a Float32Array');

/** The latest long strings. Their units serve later calls, until the collector takes them. */
const converted: WeakRef<{ readonly text: string; readonly units: Uint16Array }>[] = [];
const MOST_CONVERTED = 4;
const LONG_TEXT = 1 << 12;

function unitsOf(text: string): Uint16Array {
  const known = converted.map((each) => each.deref()).find((each) => each?.text === text);
  if (known) return known.units;
  const units = new Uint16Array(text.length);
  Buffer.from(units.buffer).write(text, 'utf16le');
  if (text.length >= LONG_TEXT && converted.unshift(new WeakRef({ text, units })) > MOST_CONVERTED) converted.pop();
  return units;
}

interface ViewFacts {
  readonly address: number;
  readonly isShared: boolean;
  readonly mirror: Mirror | undefined;
}

/** Finding these is much of a short call. A view has the same ones whenever it has elements. */
const views = new WeakMap<ArrayBufferView, ViewFacts>();

function examine(view: ArrayBufferView, length: number): ViewFacts {
  const buffer = bufferOfView(view);
  const isShared = isSharedMemory(buffer);
  const facts = { address: addon().addressOf(view), isShared, mirror: isShared ? mirrorOf(buffer) : undefined };
  if (length > 0) views.set(view, facts);
  return facts;
}

/** Most calls have no entry for these maps, and are spared making them. */
const NONE = new Map<number, never>();

function withEntry<V>(map: ReadonlyMap<number, V>, slot: number, value: V): ReadonlyMap<number, V> {
  return (map === NONE ? new Map<number, V>() : (map as Map<number, V>)).set(slot, value);
}

function formOf(object: object): ObjectShape['form'] {
  return Array.isArray(object) ? 'Array' : types.isMap(object) ? 'Map' : types.isSet(object) ? 'Set' : 'Object';
}

/** The objects and the memory of one call. The same values, met in the same order, get the same numbers. */
export class Shapes {
  slots: number = SLOT.firstCapture;
  /** By reference. */
  readonly objects: object[] = [];
  /** By address slot. This also keeps them alive until the launch has ended. */
  readonly memories = new Map<number, TypedArray>();
  /** By address slot: the strings whose units a memory holds, end to end. Other values among them count for nothing. */
  texts: ReadonlyMap<number, readonly unknown[]> = NONE;
  /** By address slot: the arrays from `toDevice`, whose memories are their host copies. */
  residents: ReadonlyMap<number, Resident> = NONE;
  /** By address slot. */
  mirrors: ReadonlyMap<number, Mirror> = NONE;
  private readonly known = new Map<object, Shape>();

  /** With `looseStrings`, even short strings are parameters, as they have been seen to change. */
  constructor(
    { starts, counts }: Loop,
    readonly looseStrings: boolean,
  ) {
    for (let k = 0; k < 3; k++) {
      frame[SLOT.start + k] = starts[k] ?? 0;
      // An empty range is compiled as if it had one item, and never launched.
      frame[SLOT.count + k] = counts[k] || 1;
    }
  }

  objectOf(reference: Reference): object {
    return this.objects[reference];
  }

  has(object: object): boolean {
    return this.known.has(object);
  }

  /** A number that is `fixed` is compiled in, where any other is a parameter. */
  of(value: unknown, fixed = false): Shape {
    switch (typeof value) {
      case 'number':
        return fixed ? { kind: 'constant', value } : { kind: 'number', slot: this.fill(value) };
      case 'bigint': {
        const width = BIGINT_WIDTHS.find(
          ({ bits, signed }) => (signed ? BigInt.asIntN : BigInt.asUintN)(bits, value) === value,
        );
        if (!width || WORD_MASKS.includes(value)) return { kind: 'constant', value };
        const slot = this.fill(0);
        frameWords[slot] = value;
        return { kind: 'bigint', slot, ...width };
      }
      case 'string':
        return value.length > LONGEST_CONSTANT || this.looseStrings ? this.ofText(value) : { kind: 'constant', value };
      case 'symbol':
        return SYMBOL;
      case 'function':
      case 'object': {
        if (value === null) return { kind: 'constant', value };
        let shape = this.known.get(value);
        if (!shape) this.known.set(value, (shape = this.ofObject(value)));
        return shape;
      }
      default:
        return { kind: 'constant', value: value as boolean | undefined };
    }
  }

  ofText(text: string): TextShape {
    const addressSlot = this.reserve(2);
    const shape = {
      kind: 'units',
      name: 'text',
      element: ELEMENTS.Uint16Array,
      addressSlot,
      lengthSlot: addressSlot + 1,
    } as const;
    this.provide(shape, unitsOf(text));
    this.noteTexts(shape, [text]);
    return shape;
  }

  noteTexts({ addressSlot }: Memory, sources: readonly unknown[]): void {
    this.texts = withEntry(this.texts, addressSlot, sources);
  }

  reserve(count: number): number {
    const first = this.slots;
    for (let k = 0; k < count; k++) this.fill(0);
    return first;
  }

  provide(
    { addressSlot, lengthSlot }: Pick<Memory, 'addressSlot' | 'lengthSlot'>,
    array: TypedArray,
    length = lengthOf(array),
    address = addon().addressOf(array),
  ): void {
    this.memories.set(addressSlot, array);
    frame[addressSlot] = address;
    frame[lengthSlot] = length;
  }

  /** A memory's array, up to date for the host to use. */
  onHost({ addressSlot }: Memory, writes: boolean): TypedArray {
    this.residents.get(addressSlot)?.useOnHost(writes);
    return this.memories.get(addressSlot)!;
  }

  residentsAmong(memories: readonly Memory[]): Resident[] {
    return this.residents.size === 0
      ? []
      : memories.flatMap(({ addressSlot }) => this.residents.get(addressSlot) ?? []);
  }

  private ofObject(given: object): Shape {
    const resident = residentOf(given);
    if (resident?.isDisposed) return DISPOSED;
    const object = given === ENGINE ? IN_KERNEL : (resident?.host ?? given);
    const arrayClass = arrayClassOf(object);
    if (arrayClass === undefined && types.isProxy(object)) return PROXY;
    const reference = this.objects.push(object) - 1;
    if (typeof object === 'function') {
      const name = builtinName(object as AnyFunction);
      const source = name === undefined ? rememberedSourceOf(object as AnyFunction) : '';
      const isNative = name !== undefined || source.endsWith('{ [native code] }');
      return isNative ? { kind: 'builtin', reference, name: name ?? '' } : { kind: 'function', reference, source };
    }
    if (arrayClass === undefined && !ArrayBuffer.isView(object))
      return { kind: 'object', reference, form: formOf(object) };

    const element = ELEMENTS[(arrayClass ?? 'Uint8Array') as ArrayClass];
    if (!element) return HALF_FLOATS;
    const length = arrayClass ? lengthOf(object) : bytesOfView(object).length;
    const form = (arrayClass ?? 'DataView') as ArrayClass;
    const view = object as ArrayBufferView;
    const { address, isShared, mirror } = views.get(view) ?? examine(view, length);
    const addressSlot = this.reserve(mirror ? 2 + LISTING_SLOTS : 2);
    const shape = {
      kind: 'array',
      name: (arrayNames[reference] ??= `array${reference}`),
      reference,
      form,
      element,
      addressSlot,
      lengthSlot: addressSlot + 1,
      isShared,
      isResident: resident !== undefined,
      isMirror: mirror !== undefined,
    } as const;
    this.provide(shape, indexable(view), length, address);
    if (mirror) this.mirrors = withEntry(this.mirrors, addressSlot, mirror);
    if (resident) this.residents = withEntry(this.residents, addressSlot, resident);
    return shape;
  }

  private fill(value: number): number {
    if (this.slots === MOST_SLOTS) throw tooLarge(`captures over ${MOST_SLOTS - SLOT.firstCapture} values`);
    frame[this.slots] = value;
    return this.slots++;
  }
}
