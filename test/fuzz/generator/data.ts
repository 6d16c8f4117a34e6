/** The arrays and the captured values of a call. */
import type { Choices } from '../choices';
import { ARRAYS, type ArrayName, type Features, type Kernel } from './scope';
import { anyBigInt, anyNumber, integer } from './values';

export const INTEGERS = [
  'Int32Array',
  'Uint8Array',
  'Uint32Array',
  'Int32Array',
  'Int8Array',
  'Int16Array',
  'Uint16Array',
  'Uint8ClampedArray',
  'Buffer',
];
export const FLOATS = ['Float64Array', 'Float32Array'];
const BIGINTS = ['BigInt64Array', 'BigUint64Array'];

export type Types = Readonly<Record<ArrayName, string>>;

const isOutput = (name: ArrayName): boolean => ['out', 'aux', 'big', 'seen'].includes(name);
const holdsBigInts = (name: ArrayName): boolean => name === 'big' || name === 'p' || name === 'q';

function typeOf(draw: Choices, name: ArrayName, { flavour }: Features): string {
  if (holdsBigInts(name)) return draw.pick(BIGINTS);
  if (name === 'seen') return draw.chance(0.3) ? draw.pick([...INTEGERS, ...FLOATS]) : 'Float64Array';
  // Only a float shows -0 and what overflowed, so integer kernels store to floats too.
  const floats = name === 'idx' ? 0.1 : { integer: isOutput(name) ? 0.5 : 0, float: 0.85, mixed: 0.5 }[flavour];
  return draw.pick(draw.chance(floats) ? FLOATS : INTEGERS);
}

export function anyTypes(draw: Choices, features: Features): Types {
  return Object.fromEntries(ARRAYS.map((name) => [name, draw.part(name, () => typeOf(draw, name, features))])) as Types;
}

/** An expression for element `k`. */
export function contents(draw: Choices, name: ArrayName, type: string): string {
  const cycle = (value: (draw: Choices) => string): string => {
    const values = draw.list('value', 1, 13, () => value(draw));
    return `[${values.join(', ')}][k % ${values.length}]`;
  };
  if (name === 'idx') return draw.pick(['k', 'n - 1 - k', '(k * 7) % n', 'k >> 2', '(k * 5) % (n + 4) - 2']);
  if (holdsBigInts(name)) {
    return draw.oneOf(
      [1, () => 'BigInt(k - 3)'],
      [2, () => `BigInt(k + 1) * 0x9e3779b97f4a7c15n${draw.pick(['', ' % 0x10000000000n', ' >> 20n'])}`],
      [3, () => cycle(anyBigInt)],
    );
  }
  const isFloat = FLOATS.includes(type);
  const noise = (): string =>
    `(Math.imul(k + ${draw.between(1, 9)}, k * 40503 + 0x9e3779b1) >> ${draw.pick([28, 22, 0])})`;
  return draw.oneOf(
    [1, () => 'k - 3'],
    [3, () => noise() + (isFloat ? draw.pick(['', ' / 4', ' / 7']) : '')],
    [4, () => cycle(isFloat ? anyNumber : integer)],
  );
}

/** Through a view of another type, the payload of a stored NaN would show, and the contract leaves that open. */
function mayShare(types: Types, name: ArrayName, owner: ArrayName): boolean {
  const storesFloats = (array: ArrayName): boolean => isOutput(array) && FLOATS.includes(types[array]);
  return types[name] === types[owner] || !(storesFloats(name) || storesFloats(owner));
}

/** Assignments that make each array anew: mostly just long enough, and now and then over another's memory. */
export function arrays(draw: Choices, kernel: Kernel, types: Types, used: readonly ArrayName[]): string[] {
  const owners: ArrayName[] = [];
  const shares = draw.chance(kernel.features.dependent ? 0.5 : 0.12);
  return used.map((name) =>
    draw.part(name, () => {
      const needs = [...(kernel.lengths.get(name) ?? ['n'])];
      const slack = draw.oneOf([7, () => ''], [1, () => draw.pick([' + 1', ' + 20', ' - 1', ' - 5', ' >> 1', ' * 0'])]);
      const length = `${needs.length > 1 ? `Math.max(${needs.join(', ')})` : needs[0]}${slack}`;
      const hosts = owners.filter((owner) => isOutput(owner) && mayShare(types, name, owner));
      if (shares && hosts.length > 0 && draw.chance(0.5)) {
        const shift = draw.pick(['0', '0', '1', '-1', '2', '-3', '8', '16', 'n - 1', 'n', 'w']);
        return `${name} = view(${types[name]}, ${length}, ${draw.pick(hosts)}, ${shift});`;
      }
      owners.push(name);
      return `${name} = array(${types[name]}, ${length}, (k) => ${contents(draw, name, types[name])});`;
    }),
  );
}

/** How to choose each captured value. Those that bound loops and lengths stay small. */
export const CAPTURES: Readonly<Record<string, (draw: Choices, features: Features) => string>> = {
  s: (draw) => (draw.chance(0.1) ? draw.pick(['0', '-1', '1.5', '-0', '9']) : draw.pick(['1', '2', '3', '4'])),
  d: (draw) => draw.pick(['0', '1', '-1', '2', '-2', '5', '-0']),
  m: (draw) => (draw.chance(0.1) ? draw.pick(['0', '-3', '2.5', 'NaN']) : draw.pick(['3', '1', '2', '4', '7', '12'])),
  u: (draw, { flavour }) => (flavour === 'integer' && !draw.chance(0.15) ? integer(draw) : anyNumber(draw)),
  v: (draw, { loose }) => (loose && draw.chance(0.3) ? draw.pick(['undefined', 'null', 'true']) : anyNumber(draw)),
  g: anyBigInt,
  flag: (draw) => draw.pick(['true', 'false']),
  maybe: (draw) => draw.pick(['null', 'array(Int16Array, n, (k) => 5 - k)', 'undefined']),
  config: (draw) => `{ u: ${anyNumber(draw)}, get twice() { return this.u * 2; } }`,
};
