/** The built-ins of binary data: Atomics, DataView, Buffer, and what only typed arrays have. */
import * as atomics from './atomics';
import * as buffers from './buffers';
import * as bytes from './bytes';
import type { Coding } from './bytes';
import * as typedArrays from './typed-arrays';

export const HELPERS = { ...atomics, ...buffers, ...bytes, ...typedArrays };

type Method = readonly [name: string, source: object];

type Helper = keyof typeof HELPERS;

/** Stands for a function of a receiver and four arguments. */
const withBody = (result: string): object => ({
  toString: () => `function (receiver, a, b, c, d) { return ${result}; }`,
});

const callOf = (helper: Helper, constants: readonly unknown[], rest: string): string =>
  `this.${helper}(${[...constants.map((constant) => JSON.stringify(constant)), rest].join(', ')})`;

/** A method that calls a helper with these constants first, and then its own receiver and arguments. */
const calling = (helper: Helper, constants: readonly unknown[]): object =>
  withBody(callOf(helper, constants, 'receiver, a, b, c'));

/** The array takes the receiver's place, so that it too is of one kind. */
const atomic = (name: string, helper: Helper, ...constants: unknown[]): Method => [
  `Atomics.${name}`,
  withBody(`this.byKind(a, (array) => ${callOf(helper, constants, 'array, b, c, d')})`),
];

const ATOMICS = [
  ...['add', 'sub', 'and', 'or', 'xor', 'exchange'].map((update) => atomic(update, 'updateAtomically', update)),
  atomic('compareExchange', 'compareExchange'),
  atomic('load', 'loadAtomically'),
  atomic('store', 'storeAtomically'),
];

const INTEGERS = ['Int', 'Uint'] as const;
const TYPES: readonly (readonly [Coding, size: number])[] = [
  ...INTEGERS.flatMap((coding) => [1, 2, 4].map((size) => [coding, size] as const)),
  ['Float', 4],
  ['Float', 8],
  ['BigInt', 8],
  ['BigUint', 8],
];

const DATA_VIEW = TYPES.flatMap(([coding, size]): Method[] => [
  [`DataView.prototype.get${coding}${8 * size}`, calling('getFromDataView', [coding, size])],
  [`DataView.prototype.set${coding}${8 * size}`, calling('setInDataView', [coding, size])],
]);

/** Such as `UInt16LE`, or `UIntLE` with no size. The spelling with `Uint` names the same function. */
function inBuffer(coding: Coding, little: boolean, size?: number): string {
  const type =
    coding === 'Float' ? (size === 4 ? 'Float' : 'Double') : coding.replace('Ui', 'UI') + (size ? 8 * size : '');
  return size === 1 ? type : type + (little ? 'LE' : 'BE');
}

const BUFFER = [true, false].flatMap((little) => [
  ...TYPES.flatMap(([coding, size]): Method[] => [
    [`Buffer.prototype.read${inBuffer(coding, little, size)}`, calling('readFromBuffer', [coding, size, little])],
    [`Buffer.prototype.write${inBuffer(coding, little, size)}`, calling('writeToBuffer', [coding, size, little])],
  ]),
  ...INTEGERS.flatMap((coding): Method[] => {
    const readers = [1, 2, 4].map((size) => `read${inBuffer(coding, little, size)}`);
    return [
      [
        `Buffer.prototype.read${inBuffer(coding, little)}`,
        calling('readSizedFromBuffer', [coding, little, ...readers]),
      ],
      [`Buffer.prototype.write${inBuffer(coding, little)}`, calling('writeSizedToBuffer', [coding, little])],
    ];
  }),
]);

export const METHODS = {
  ...Object.fromEntries([...ATOMICS, ...DATA_VIEW, ...BUFFER]),
  'TypedArray.prototype.fill': typedArrays.fillTyped,
  'TypedArray.prototype.set': typedArrays.setTyped,
  'TypedArray.prototype.subarray': typedArrays.subarrayOf,
  'TypedArray.prototype.copyWithin': typedArrays.copyWithinTyped,
  'Buffer.prototype.subarray': typedArrays.subarrayOf,
  'Buffer.prototype.fill': buffers.fillBuffer,
};
