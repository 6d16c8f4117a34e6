/** Makes the maths library part of the world. Its objects have negative references, and never need a guard. */
import { FUNCTIONS } from '../../maths/library';
import type { FunctionShape, Shape, World } from '../world';

export const LIBRARY = { kind: 'object', reference: -1 } as const;

const GLOBALS: Readonly<Record<string, object | number>> = { Math, Number, NaN, Infinity };
const names: string[] = ['this'];
const shapes = new Map<string, Shape>();

function shapeNamed(name: string, make: (reference: number) => Shape): Shape {
  if (!shapes.has(name)) shapes.set(name, make(-names.push(name)));
  return shapes.get(name)!;
}

export function libraryFunction(name: keyof typeof FUNCTIONS): FunctionShape {
  return shapeNamed(name, (reference) => ({
    kind: 'function',
    reference,
    source: String(FUNCTIONS[name]),
  })) as FunctionShape;
}

function libraryProperty(owner: number, key: string): Shape {
  const holder = names[-owner - 1];
  if (owner === LIBRARY.reference && key in FUNCTIONS) return libraryFunction(key as keyof typeof FUNCTIONS);
  const value: unknown = owner === LIBRARY.reference ? undefined : Reflect.get(GLOBALS[holder] as object, key);
  if (typeof value === 'number') return { kind: 'constant', value };
  return shapeNamed(`${holder}.${key}`, (reference) => ({ kind: 'builtin', reference, name: `${holder}.${key}` }));
}

function libraryVariable(name: string): Shape {
  const value = GLOBALS[name];
  if (typeof value === 'object' || typeof value === 'function')
    return shapeNamed(name, (reference) => ({ kind: 'object', reference }));
  if (value === undefined && name !== 'undefined') throw new Error(`The maths library uses the free variable ${name}`);
  return { kind: 'constant', value };
}

export function withLibrary(world: World): World {
  return {
    ...world,
    variable: (owner, name, all) => (owner < 0 ? libraryVariable(name) : world.variable(owner, name, all)),
    property: (owner, key) => (owner < 0 ? libraryProperty(owner, key) : world.property(owner, key)),
  };
}
