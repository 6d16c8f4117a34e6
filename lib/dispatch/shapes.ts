/** Reads the values that a body uses, fills the frame from them, and describes them to the compiler. Runs no user code. */
import { types } from 'node:util';
import { addon } from '../addon';
import { ELEMENTS, type ArrayClass } from '../compiler/elements';
import { MOST_DERIVED, SLOT } from '../compiler/frame';
import { tooLarge, type Obstacle } from '../compiler/obstacle';
import type { Property, Reference, Shape } from '../compiler/world';
import { builtinName } from './builtins';
import { readVariables, Unreadable, type AnyFunction } from './closure';
import { arrayClassOf, lengthOf, sourceOf } from './intrinsics';
import type { Loop } from './loop';

const MOST_SLOTS = 4096;

/** One frame serves every call: no JavaScript runs between filling it and the end of its launch. */
export const frame = new Float64Array(MOST_SLOTS + MOST_DERIVED);
const frameWords = new BigInt64Array(frame.buffer);

/** A captured BigInt is known by the first of these widths that holds it. */
const BIGINT_WIDTHS = [
  { bits: 6, signed: false },
  { bits: 32, signed: false },
  { bits: 63, signed: false },
  { bits: 64, signed: false },
  { bits: 64, signed: true },
];

function opaque(cause: string, remedy: string): Shape {
  return { kind: 'opaque', obstacle: { cause, remedy } };
}

const PASS_IT = 'pass the value in `args`';
const UNREADABLE: Record<Unreadable['reason'], Obstacle> = {
  'no-inspector': { cause: 'cannot be read, as the inspector is not available', remedy: PASS_IT },
  uninitialised: {
    cause: 'may not be initialised yet',
    remedy: 'give it a value other than `undefined` before the loop',
  },
  undeclared: { cause: 'is not declared', remedy: 'declare it' },
  'dynamic-scope': { cause: 'is looked up through a `with` statement', remedy: PASS_IT },
  accessor: { cause: 'can only be read by running a getter', remedy: PASS_IT },
  'function-name': { cause: 'is the name of a function expression', remedy: 'use a function declaration or a const' },
};
const PROXY = opaque('goes through a proxy', 'read what the body needs before the loop');
const INHERITED_ELEMENT = opaque('is inherited from a typed array', 'index the array itself');
const SYMBOL = opaque('is a symbol', 'use a number in its place');
const HALF_FLOATS = opaque('is a kind of typed array that cannot be compiled', 'use a Float32Array');
const NOTHING: Shape = { kind: 'constant', value: undefined };

/** The values of one call. Closures are slow to read, so they are kept while several kernels are tried. */
export class Reading {
  slots = 0;
  private objects: object[] = [];
  private shapes = new Map<object, Shape>();
  private readonly closures = new Map<AnyFunction, Map<string, unknown>>();

  constructor(readonly loop: Loop) {}

  /** Numbers slots and references from the start again. The same questions then get the same numbers. */
  restart(): void {
    const { starts, counts } = this.loop;
    frame.fill(0, SLOT.start, SLOT.firstCapture);
    frame.set(starts, SLOT.start);
    // An empty range is compiled as if it had one item, and never launched.
    counts.forEach((count, k) => (frame[SLOT.count + k] = Math.max(count, 1)));
    this.slots = SLOT.firstCapture;
    this.objects = [];
    this.shapes = new Map();
  }

  variable(owner: Reference, name: string, names: readonly string[]): Shape {
    const fn = this.objects[owner] as AnyFunction;
    let closure = this.closures.get(fn);
    if (!closure) {
      const values = readVariables(fn, names);
      this.closures.set(fn, (closure = new Map(names.map((each, k) => [each, values[k]]))));
    }
    const value = closure.get(name);
    if (Unreadable.is(value)) return { kind: 'opaque', obstacle: UNREADABLE[value.reason] };
    return this.shapeOf(value, name === 'NaN' || name === 'Infinity');
  }

  property(owner: Reference, key: string): Property {
    for (let holder: object | null = this.objects[owner]; holder; holder = Object.getPrototypeOf(holder)) {
      if (types.isProxy(holder)) return PROXY;
      if (String(Number(key)) === key && arrayClassOf(holder)) return INHERITED_ELEMENT;
      let found;
      try {
        found = Object.getOwnPropertyDescriptor(holder, key);
      } catch {
        // An export of a module that has not run that far.
        return { kind: 'opaque', obstacle: UNREADABLE.uninitialised };
      }
      if (!found) continue;
      if (Object.hasOwn(found, 'value')) return this.shapeOf(found.value, holder === Math || holder === Number);
      return found.get ? { kind: 'accessor', getter: this.shapeOf(found.get) } : NOTHING;
    }
    return NOTHING;
  }

  /** A number that is `fixed` is compiled in, where any other is a parameter. */
  shapeOf(value: unknown, fixed = false): Shape {
    switch (typeof value) {
      case 'number':
        return fixed ? { kind: 'constant', value } : { kind: 'number', slot: this.fill(value) };
      case 'bigint': {
        const width = BIGINT_WIDTHS.find(
          ({ bits, signed }) => (signed ? BigInt.asIntN : BigInt.asUintN)(bits, value) === value,
        );
        if (!width) return { kind: 'constant', value };
        const slot = this.fill(0);
        frameWords[slot] = value;
        return { kind: 'bigint', slot, ...width };
      }
      case 'symbol':
        return SYMBOL;
      case 'function':
      case 'object':
        if (value === null) return { kind: 'constant', value };
        if (!this.shapes.has(value)) this.shapes.set(value, this.shapeOfObject(value));
        return this.shapes.get(value)!;
      default:
        return { kind: 'constant', value: value as string | boolean | undefined };
    }
  }

  private shapeOfObject(object: object): Shape {
    const reference = this.objects.push(object) - 1;
    if (typeof object === 'function') {
      const name = builtinName(object as AnyFunction);
      if (name) return { kind: 'builtin', reference, name };
      const source = sourceOf(object as AnyFunction);
      return source.endsWith('{ [native code] }')
        ? { kind: 'builtin', reference, name: '' }
        : { kind: 'function', reference, source };
    }
    const arrayClass = arrayClassOf(object);
    if (arrayClass === undefined) return { kind: 'object', reference };
    const element = ELEMENTS[arrayClass as ArrayClass];
    if (!element) return HALF_FLOATS;
    const addressSlot = this.fill(addon().addressOf(object as ArrayBufferView));
    return { kind: 'array', reference, element, addressSlot, lengthSlot: this.fill(lengthOf(object)) };
  }

  private fill(value: number): number {
    if (this.slots === MOST_SLOTS) throw tooLarge(`captures over ${MOST_SLOTS - SLOT.firstCapture} values`);
    frame[this.slots] = value;
    return this.slots++;
  }
}
