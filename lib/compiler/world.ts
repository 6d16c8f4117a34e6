/**
 * What the compiler may ask about the program around a loop. Answers are shapes, never live values, and whoever gives
 * an answer checks on each later call that it still holds.
 */
import type { Recipe } from '../maths/library';
import type { ArrayClass, Element } from './elements';
import type { Obstacle } from './obstacle';
import type { Sighting, Transfers } from './transfers';

/** Names one captured object. Two are the same object just when their numbers are equal. */
export type Reference = number;

/** The cause for a variable that does not exist, which `typeof` may still ask about. */
export const UNDECLARED = 'is not declared';

/** Keys that mean something else in an object that the kernel makes. */
export const RESERVED_KEY = /^(#|__proto__$|callee$)/;

export type Primitive = undefined | null | boolean | number | bigint | string;

/** A run of elements that compiled code can address. */
export interface Memory {
  /** For listings. */
  readonly name: string;
  readonly element: Element;
  readonly addressSlot: number;
  readonly lengthSlot: number;
  /**
   * - `lane`: each lane of each worker has its own copy.
   * - `arena`: items share it, but each takes a part of its own.
   * - `launch`: it has one element for each position of a launch, and is indexed by position.
   */
  readonly scope?: 'lane' | 'arena' | 'launch';
  /** Of a lane's copy, where that is not in `lengthSlot`. */
  readonly capacity?: number;
  /** A lane's copy that no item reads before it has written it. */
  readonly isTemporary?: boolean;
  /** Slots whose values bound the elements. None is negative. */
  readonly leastSlot?: number;
  readonly mostSlot?: number;
  /** It is part of a table, which is copied back before any bailed item runs. */
  readonly isColumn?: boolean;
  /** It holds booleans, as 0 and 1. */
  readonly isFlag?: boolean;
  /** It tells the kinds of a storage's values. */
  readonly isTag?: boolean;
}

export interface ArrayShape extends Memory {
  readonly kind: 'array';
  readonly reference: Reference;
  readonly form: ArrayClass | 'DataView';
  /** Other threads can see it. */
  readonly isShared: boolean;
  /** It is from `toDevice`, so V8's builtins take it for no typed array. */
  readonly isResident?: boolean;
  /** Parts of it stand for the memory of other processes, which each launch must fetch and send. */
  readonly isMirror?: boolean;
}

export interface FunctionShape {
  readonly kind: 'function';
  readonly reference: Reference;
  readonly source: string;
}

export interface ObjectShape {
  readonly kind: 'object';
  readonly reference: Reference;
  readonly form: 'Object' | 'Array' | 'Map' | 'Set';
}

/** A function with no text. The name is empty for one that the compiler does not know. */
export interface BuiltinShape {
  readonly kind: 'builtin';
  readonly reference: Reference;
  readonly name: string;
}

export type Captured = ArrayShape | FunctionShape | ObjectShape | BuiltinShape;

/** A string whose UTF-16 units are in memory. */
export interface TextShape extends Memory {
  readonly kind: 'units';
}

export type Shape =
  | { readonly kind: 'constant'; readonly value: Primitive }
  | { readonly kind: 'number'; readonly slot: number }
  | { readonly kind: 'bigint'; readonly slot: number; readonly bits: number; readonly signed: boolean }
  | TextShape
  | Captured
  /** A variable that the kernel also writes, by the number that `bind` gave it. */
  | { readonly kind: 'binding'; readonly id: number }
  /** Something that compiled code cannot use. The cause reads on from the name of the thing. */
  | { readonly kind: 'opaque'; readonly obstacle: Obstacle };

export type Property =
  Shape | { readonly kind: 'absent' } | { readonly kind: 'accessor'; readonly getter: Shape; readonly setter: Shape };

/** The name of a private key that stands for the entries of a WeakMap or WeakSet, which is then its owner. */
export const WEAK_NAME = '#';
/** The name of a private key that only its owner has. */
export const SELF_NAME = '#=';

/** A private name, as the text of one function means it. */
export interface PrivateKey {
  readonly name: string;
  readonly owner: Reference;
  /** Tells apart the names of different classes, which a minifier spells alike. */
  readonly declaration?: string;
}

export type Sort = 'Array' | 'TypedArray';

export type Key = string | symbol | PrivateKey;

/** An item has to run in V8 before the question can be answered. */
export interface Pending {
  readonly kind: 'pending';
}

/** Each question takes only plain data, so that it can be written down and asked again. */
export interface Questions {
  /** `names` lists all the free variables of the function, so that they can be fetched together. */
  variable(owner: Reference, name: string, names: readonly string[]): Shape;
  /** Makes a variable writable. From then on, whatever reads it gets a `binding`. */
  bind(owner: Reference, name: string): Shape | Pending;
  /** The `this` of an arrow function. */
  receiver(owner: Reference): Shape | Pending;
  privateName(key: PrivateKey): { readonly kind: 'field' | 'method'; readonly declaration: string } | Shape | Pending;
  own(owner: Reference, key: Key): Property;
  /** The enumerable keys of its own, if they are few, and all plain names. */
  keys(owner: Reference): readonly string[] | undefined;
  /** Whether any key of its own is a symbol. */
  hasSymbols(owner: Reference): boolean;
  /** Whether it is a writable data property. */
  isWritable(owner: Reference, key: Key): boolean;
  prototypeOf(owner: Reference): Shape;
  /** A built-in object such as `Array.prototype`. */
  intrinsic(name: string): Shape;
  /** Whether arrays iterate as they do at start-up, and no prototype of theirs has an element. */
  arraysArePlain(): boolean;
  /** The length of a plain array, if it is short and holds no object. */
  shortLength(owner: Reference): number | undefined;
  /** The time value of a `Date`. */
  timeOf(owner: Reference): Shape | undefined;
  /** The buffer of a typed array, if that is a few whole words. */
  tinyBufferOf(array: Reference): Reference | undefined;
  /** All of such a buffer as one Int32Array, which is the same for each of its views, and where this view starts. */
  wordsOf(array: Reference): { readonly words: ArrayShape; readonly first: number };
  /** A captured number, if it is the index of an element. */
  indexAt(array: Reference, slot: number): number | undefined;
  hasElement(array: Reference, index: number): boolean;
  /** The keys of a Map or Set as a sorted array, or a Map's values in that order. */
  entries(owner: Reference, part: 'keys' | 'values'): Shape;
  /** What a bound function holds, as the array `[target, this, ...args]`. Anything else gives `undefined`. */
  boundParts(owner: Reference): Shape;
  units(text: string): TextShape;
  /** A number that is new for each call, for `Math.random`. */
  seed(): Shape;
  /** Sets aside slots for memory that the transfers fill. The same name gives the same slots. */
  slots(name: string, count: number): number;
}

export interface World extends Questions {
  readonly dimensions: number;
  readonly body: Shape;
  readonly args: readonly Shape[];
  /** How to get the running V8's bits for a function of `Math`, if there is a way. The answer never changes. */
  recipe(name: string): Recipe | undefined;
  /**
   * The fewest elements in which the running V8's sort looks for runs. Nothing if it compares in an order that the
   * library cannot follow. The answer never changes.
   */
  sortVariant(sort: Sort): number | undefined;
  /** Tries the transfers, and reports the values that they have no kind for yet: all of them, or the first few. */
  survey(transfers: Transfers, thorough: boolean): Sighting[];
  /** Is called for each call that is lowered. It may throw, to give the lowering up. */
  onCall?(): void;
}
