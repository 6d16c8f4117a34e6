/**
 * What the compiler may ask about the program around a loop. Answers are shapes, never live values, and whoever gives
 * an answer checks on each later call that it still holds.
 */
import type { Recipe } from '../maths/library';
import type { Element } from './elements';
import type { Obstacle } from './obstacle';

/** Names one captured object. Two are the same object just when their numbers are equal. */
export type Reference = number;

export interface ArrayShape {
  readonly kind: 'array';
  readonly reference: Reference;
  readonly element: Element;
  readonly addressSlot: number;
  readonly lengthSlot: number;
}

export interface FunctionShape {
  readonly kind: 'function';
  readonly reference: Reference;
  readonly source: string;
}

export type Shape =
  | { readonly kind: 'constant'; readonly value: undefined | null | boolean | number | bigint | string }
  | { readonly kind: 'number'; readonly slot: number }
  | { readonly kind: 'bigint'; readonly slot: number; readonly bits: number; readonly signed: boolean }
  | ArrayShape
  | FunctionShape
  /** A function with no text. The name is empty for one that the compiler does not know. */
  | { readonly kind: 'builtin'; readonly reference: Reference; readonly name: string }
  | { readonly kind: 'object'; readonly reference: Reference }
  /** Something that compiled code cannot use. The cause reads on from the name of the thing. */
  | { readonly kind: 'opaque'; readonly obstacle: Obstacle };

export type Property = Shape | { readonly kind: 'accessor'; readonly getter: Shape };

export interface World {
  readonly dimensions: number;
  readonly body: Shape;
  readonly args: readonly Shape[];
  /** `names` lists all the free variables of the function, so that they can be fetched together. */
  variable(owner: Reference, name: string, names: readonly string[]): Shape;
  property(owner: Reference, key: string): Property;
  /** How to get the running V8's bits for a function of `Math`, if there is a way. The answer never changes. */
  recipe(name: string): Recipe | undefined;
}
