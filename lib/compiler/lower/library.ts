/**
 * Makes the functions that abreast writes in its own subset part of the world: the maths, and the built-ins of arrays
 * and strings. Their objects have negative references, and never need a guard.
 */
import type * as ES from 'estree';
import { HELPERS, METHODS } from '../../hosted';
import { FUNCTIONS } from '../../maths/library';
import type { FunctionShape, ObjectShape, Shape, World } from '../world';
import type { Context } from './context';
import type { JsValue } from './values';

const LIBRARY: ObjectShape = { kind: 'object', reference: -1, form: 'Object' };
const SOURCES: Readonly<Record<string, object>> = { ...FUNCTIONS, ...HELPERS, ...METHODS };
const GLOBALS: Readonly<Record<string, unknown>> = { ArrayBuffer, Math, Number, BigInt, NaN, Infinity, undefined };

const names: string[] = ['this'];
const shapes = new Map<string, Shape>();

function shapeNamed(name: string, make: (reference: number) => Shape): Shape {
  if (!shapes.has(name)) shapes.set(name, make(-names.push(name)));
  return shapes.get(name)!;
}

const builtinNamed = (name: string): Shape => shapeNamed(name, (reference) => ({ kind: 'builtin', reference, name }));

function functionNamed(name: string): FunctionShape {
  const make = (reference: number): Shape => ({ kind: 'function', reference, source: String(SOURCES[name]) });
  return shapeNamed(`function ${name}`, make) as FunctionShape;
}

function libraryProperty(owner: number, key: string): Shape {
  const holder = names[-owner - 1];
  if (owner === LIBRARY.reference)
    return Object.hasOwn(SOURCES, key) ? functionNamed(key) : builtinNamed(`this.${key}`);
  const value: unknown = Reflect.get(GLOBALS[holder] as object, key);
  return typeof value === 'number' ? { kind: 'constant', value } : builtinNamed(`${holder}.${key}`);
}

function libraryVariable(name: string): Shape {
  if (!Object.hasOwn(GLOBALS, name)) throw new Error(`The library uses the free variable ${name}`);
  const value = GLOBALS[name];
  return typeof value === 'number' || value === undefined ? { kind: 'constant', value } : builtinNamed(name);
}

export function withLibrary(world: World): World {
  return {
    ...world,
    variable: (owner, name, all) => (owner < 0 ? libraryVariable(name) : world.variable(owner, name, all)),
    own: (owner, key) => (owner < 0 ? libraryProperty(owner, key as string) : world.own(owner, key)),
  };
}

export function callLibrary(
  cx: Context,
  node: ES.Node,
  name: keyof typeof FUNCTIONS | keyof typeof HELPERS | keyof typeof METHODS,
  args: readonly JsValue[],
): JsValue {
  return cx.invoke(cx, { node, callee: functionNamed(name), receiver: LIBRARY, args });
}
