/** Answers the compiler's questions from the live values of one call. Runs no user code. */
import { types } from 'node:util';
import type { Obstacle } from '../compiler/obstacle';
import {
  RESERVED_KEY,
  SELF_NAME,
  UNDECLARED,
  WEAK_NAME,
  type ArrayShape,
  type Key,
  type ObjectShape,
  type Pending,
  type PrivateKey,
  type Property,
  type Questions,
  type Reference,
  type Shape,
  type TextShape,
} from '../compiler/world';
import { builtinName, intrinsicNamed } from './builtins';
import {
  bindingOf,
  boundPartsOf,
  privateNameOf,
  readVariables,
  Unreadable,
  type AnyFunction,
  type Binding,
  type PrivateName,
  type Wish,
} from './closure';
import { residentOf } from './gpu/residents';
import { arraysArePlain } from './realms';
import { arrayClassOf, bufferOf, byteOffsetOf, bytesOfBuffer, drawInV8, lengthOf } from './intrinsics';
import type { Loop } from './loop';
import type { Snapshot } from './promised/snapshot';
import { frame, opaque, Shapes } from './shapes';
import { weakEntriesOf } from './weak-entries';

const PASS_IT = 'pass the value in `args`';
const UNREADABLE: Record<Unreadable['reason'], Obstacle> = {
  'no-inspector': { cause: 'cannot be read, as the inspector is not available', remedy: PASS_IT },
  uninitialised: {
    cause: 'may not be initialised yet',
    remedy: 'give it a value other than `undefined` before the loop',
  },
  undeclared: { cause: UNDECLARED, remedy: 'declare it' },
  'dynamic-scope': { cause: 'is looked up through a `with` statement', remedy: PASS_IT },
  accessor: { cause: 'can only be read by running a getter', remedy: PASS_IT },
  'function-name': { cause: 'is the name of a function expression', remedy: 'use a function declaration or a const' },
};
const UNWRITABLE = opaque(
  'is declared outside the body, and cannot be written from compiled code',
  'make it a field of an object',
);
const OUT_OF_REACH = opaque(
  'comes from outside the body, and cannot be reached',
  'read it into a variable before the loop',
);
const INHERITED_ELEMENT = opaque('is inherited from a typed array', 'index the array itself');
const MIXED_KEYS = opaque('has keys that are not all numbers, all BigInts or all strings', 'use keys of one type');
const ABSENT: Property = { kind: 'absent' };
const PENDING: Pending = { kind: 'pending' };

/** A 4 by 4 matrix. */
const LONGEST_SHORT_ARRAY = 16;
const MOST_TINY_BYTES = 16;
const MOST_KEYS = 64;

const Words = Int32Array;
const wordArrays = new WeakMap<ArrayBufferLike, Int32Array>();
const { getTime } = Date.prototype;
const [{ entries: entriesOfMap }, { entries: entriesOfSet }] = [Map.prototype, Set.prototype];

/** Whether its properties can be variables under other names, as the elements of a sloppy `arguments` are. */
export function aliasesVariables(object: object): boolean {
  return object === globalThis || types.isModuleNamespaceObject(object) || types.isArgumentsObject(object);
}

/** Stands in a written variable while values are read, which shows every other name that the variable has. */
class Marker {
  readonly #id: number;

  constructor(id: number) {
    this.#id = id;
  }

  static idOf(value: unknown): number | undefined {
    return typeof value === 'object' && value !== null && #id in value ? value.#id : undefined;
  }
}

const isMarker = (value: unknown): boolean => Marker.idOf(value) !== undefined;

/** What lasts through all the launches of a call. */
export class Call {
  /** Closures are slow to read. These hold until any of the user's code runs, or a binding is added. */
  closures: Map<AnyFunction, { marked: readonly Binding[]; values: Map<string, unknown> }> | undefined;
  seed = drawInV8();
  /** The milliseconds that the last copy of its plain arrays and objects took. */
  copyTime = 0;
  /** What compiling was expected to take, if it came to that. */
  compileTime = 0;
  /** Those that an item has been run for. */
  readonly wished: Wish[] = [];

  /** In milliseconds: what the rest of the loop would take in V8, and what compiling may take. */
  constructor(
    readonly timeInV8: number,
    readonly allowance: number,
  ) {}

  reseed(): void {
    this.seed = drawInV8();
  }
}

export class Reading implements Questions {
  readonly shapes: Shapes;
  readonly bindings: Binding[] = [];
  readonly wishes: Wish[] = [];
  readonly propertiesRead: [object, Key][] = [];
  /** The objects whose keys were asked for. */
  readonly listed: object[] = [];
  /** The maps, sets and dates that were looked into. */
  readonly collections: object[] = [];
  readonly variablesRead: [AnyFunction, string, unknown][] = [];
  readonly variablesWritten: [AnyFunction, string][] = [];
  private readonly snapshot: Snapshot | undefined;
  /** `Math.random` is called under another name, so a bailed item cannot be given the same draws. */
  hidesRandom = false;

  constructor(
    readonly loop: Loop,
    readonly call: Call,
    looseStrings: boolean,
  ) {
    this.snapshot = loop.supervisor?.snapshot;
    this.snapshot?.leaveV8();
    this.shapes = new Shapes(loop, looseStrings);
  }

  value(value: unknown, fixed = false, holder?: object): Shape {
    const id = this.bindings.length > 0 ? Marker.idOf(value) : undefined;
    if (id !== undefined) return { kind: 'binding', id };
    if (value === drawInV8 && holder !== Math) this.hidesRandom = true;
    return this.shapes.of(value, fixed);
  }

  variable(owner: Reference, name: string, names: readonly string[]): Shape {
    const fn = this.functionOf(owner);
    let closure = this.call.closures?.get(fn);
    if (
      closure?.marked.length !== this.bindings.length ||
      closure.marked.some((binding, id) => binding !== this.bindings[id])
    ) {
      const read = (): unknown[] => this.whileMarked(() => readVariables(fn, names));
      const values =
        this.snapshot?.variables(fn, names, read, this.bindings.length > 0 ? isMarker : undefined) ?? read();
      closure = { marked: [...this.bindings], values: new Map(names.map((each, k) => [each, values[k]])) };
      (this.call.closures ??= new Map()).set(fn, closure);
    }
    const value = closure.values.get(name);
    if (this.snapshot) this.variablesRead.push([fn, name, isMarker(value) ? 0 : value]);
    return Unreadable.is(value)
      ? { kind: 'opaque', obstacle: UNREADABLE[value.reason] }
      : this.value(value, name === 'NaN' || name === 'Infinity');
  }

  bind(owner: Reference, name: string): Shape | Pending {
    const binding = bindingOf(this.functionOf(owner), name);
    this.variablesWritten.push([this.functionOf(owner), name]);
    return binding
      ? { kind: 'binding', id: this.bindings.push(binding) - 1 }
      : this.wish(binding, owner, name, UNWRITABLE);
  }

  receiver(owner: Reference): Shape | Pending {
    const binding = bindingOf(this.functionOf(owner), 'this');
    return binding ? this.value(binding.get()) : this.wish(binding, owner, 'this', OUT_OF_REACH);
  }

  privateName({ owner, name }: PrivateKey): ReturnType<Questions['privateName']> {
    const found = this.findPrivate(owner, name);
    if (!found) return this.wish(found, owner, name, OUT_OF_REACH);
    return { kind: found.kind === 'field' ? 'field' : 'method', declaration: found.declaration };
  }

  /** For a name that `privateName` has answered. */
  accessTo({ owner, name }: PrivateKey): PrivateName {
    return this.findPrivate(owner, name)!;
  }

  own(owner: Reference, key: Key): Property {
    const object = this.shapes.objectOf(owner);
    this.propertiesRead.push([object, key]);
    if (typeof key === 'object')
      return this.accessTo(key).has(object) ? this.value(this.accessTo(key).get(object)) : ABSENT;
    let found;
    try {
      const read = (): PropertyDescriptor | undefined => Object.getOwnPropertyDescriptor(object, key);
      found = this.bindings.length > 0 && this.mayAliasVariables(owner) ? this.whileMarked(read) : read();
    } catch {
      // An export of a module that has not run that far.
      return { kind: 'opaque', obstacle: UNREADABLE.uninitialised };
    }
    if (!found) return ABSENT;
    if (typeof key === 'string' && String(Number(key)) === key && arrayClassOf(object)) return INHERITED_ELEMENT;
    if (Object.hasOwn(found, 'value')) {
      const keeps = this.snapshot && !this.mayAliasVariables(owner);
      const value: unknown = keeps ? this.snapshot!.field(object, key, found.value) : found.value;
      return this.value(value, object === Math || object === Number, object);
    }
    return { kind: 'accessor', getter: this.value(found.get), setter: this.value(found.set) };
  }

  keys(owner: Reference): string[] | undefined {
    const object = this.shapes.objectOf(owner);
    if (this.mayAliasVariables(owner)) return undefined;
    this.listed.push(object);
    const keys = Reflect.ownKeys(object).filter((key) => Object.getOwnPropertyDescriptor(object, key)!.enumerable);
    const isPlain = (key: string | symbol): key is string => typeof key === 'string' && !RESERVED_KEY.test(key);
    return keys.length <= MOST_KEYS && keys.every(isPlain) ? keys : undefined;
  }

  hasSymbols(owner: Reference): boolean {
    return Object.getOwnPropertySymbols(this.shapes.objectOf(owner)).length > 0;
  }

  isWritable(owner: Reference, key: Key): boolean {
    const object = this.shapes.objectOf(owner);
    if (typeof key === 'object') return this.accessTo(key).kind === 'field' && this.accessTo(key).has(object);
    return !this.mayAliasVariables(owner) && Object.getOwnPropertyDescriptor(object, key)?.writable === true;
  }

  mayAliasVariables(owner: Reference): boolean {
    return aliasesVariables(this.shapes.objectOf(owner));
  }

  prototypeOf(owner: Reference): Shape {
    return this.value(Object.getPrototypeOf(this.shapes.objectOf(owner)));
  }

  intrinsic(name: string): Shape {
    return this.value(intrinsicNamed(name));
  }

  arraysArePlain(): boolean {
    return arraysArePlain();
  }

  shortLength(owner: Reference): number | undefined {
    const array = this.shapes.objectOf(owner);
    if (!Array.isArray(array) || array.length > LONGEST_SHORT_ARRAY || Object.hasOwn(array, '-1')) return undefined;
    for (let k = 0; k < array.length; k++) {
      const value: unknown = Object.getOwnPropertyDescriptor(array, k)?.value;
      if (typeof value === 'object' && value !== null) return undefined;
    }
    return array.length;
  }

  timeOf(owner: Reference): Shape | undefined {
    const date = this.shapes.objectOf(owner);
    this.collections.push(date);
    return types.isDate(date) ? this.value(Reflect.apply(getTime, date, [])) : undefined;
  }

  tinyBufferOf(array: Reference): Reference | undefined {
    if (residentOf(this.shapes.objectOf(array))) return undefined;
    const buffer = bufferOf(this.shapes.objectOf(array));
    const bytes = bytesOfBuffer(buffer);
    return bytes <= MOST_TINY_BYTES && bytes % 4 === 0 ? (this.value(buffer) as ObjectShape).reference : undefined;
  }

  wordsOf(array: Reference): ReturnType<Questions['wordsOf']> {
    const view = this.shapes.objectOf(array);
    const buffer = bufferOf(view);
    if (!wordArrays.has(buffer)) wordArrays.set(buffer, new Words(buffer));
    return { words: this.value(wordArrays.get(buffer)) as ArrayShape, first: byteOffsetOf(view) / 4 };
  }

  indexAt(array: Reference, slot: number): number | undefined {
    return this.hasElement(array, frame[slot]) ? frame[slot] + 0 : undefined;
  }

  hasElement(array: Reference, index: number): boolean {
    return Number.isInteger(index) && index >= 0 && index < lengthOf(this.shapes.objectOf(array));
  }

  entries(owner: Reference, part: 'keys' | 'values'): Shape {
    const collection = this.shapes.objectOf(owner);
    this.collections.push(collection);
    const iterate = types.isSet(collection) ? entriesOfSet : entriesOfMap;
    const pairs = [...(Reflect.apply(iterate, collection, []) as Iterable<[number, unknown]>)];
    const type = typeof pairs[0]?.[0];
    const isOrdered = ([key]: [number, unknown]): boolean =>
      typeof key === type && key === key && ['number', 'string', 'bigint'].includes(type);
    if (!pairs.every(isOrdered)) return MIXED_KEYS;
    return this.value(pairs.sort(([a], [b]) => (a < b ? -1 : 1)).map((pair) => pair[part === 'keys' ? 0 : 1]));
  }

  boundParts(owner: Reference): Shape {
    const fn = this.functionOf(owner);
    return this.value(builtinName(fn) === undefined ? boundPartsOf(fn) : undefined);
  }

  units(text: string): TextShape {
    return this.shapes.ofText(text);
  }

  seed(): Shape {
    return this.value(this.call.seed);
  }

  slots(_name: string, count: number): number {
    return this.shapes.reserve(count);
  }

  private findPrivate(owner: Reference, name: string): PrivateName | null | undefined {
    if (name === SELF_NAME) return weakEntriesOf(new WeakSet([this.shapes.objectOf(owner)]));
    return name === WEAK_NAME
      ? weakEntriesOf(this.shapes.objectOf(owner))
      : privateNameOf(this.functionOf(owner), name);
  }

  private functionOf(reference: Reference): AnyFunction {
    return this.shapes.objectOf(reference) as AnyFunction;
  }

  private wish(known: null | undefined, owner: Reference, name: string, refusal: Shape): Shape | Pending {
    const fn = this.functionOf(owner);
    if (known === null || this.call.wished.some((wish) => wish.fn === fn && wish.name === name)) return refusal;
    this.wishes.push({ fn, name });
    return PENDING;
  }

  private whileMarked<T>(read: () => T): T {
    const { bindings } = this;
    if (bindings.length === 0) return read();
    const values = bindings.map((binding) => binding.get());
    bindings.forEach((binding, id) => binding.set(new Marker(id)));
    try {
      return read();
    } finally {
      bindings.forEach((binding, id) => binding.set(values[id]));
    }
  }
}
