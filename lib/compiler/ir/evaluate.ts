/** What each operation means on JavaScript's own values. Folding and launch-time bounds both use it. */
import { WORDS } from '../../maths/primitives';
import type { Op } from './ir';

type OnNumbers = (a: number, b: number) => number;

export const ON_NUMBERS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  rem: (a, b) => a % b,
  neg: (a) => -a,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => a << b,
  shr: (a, b) => a >> b,
  ushr: (a, b) => a >>> b,
  toInt32: (a) => a | 0,
  abs: Math.abs,
  min: Math.min,
  max: Math.max,
  imul: Math.imul,
  clz32: Math.clz32,
  sqrt: Math.sqrt,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  round: Math.round,
  sign: Math.sign,
  fround: Math.fround,
  ...WORDS,
} as const satisfies Partial<Record<Op, OnNumbers>>;

export type NumberOp = keyof typeof ON_NUMBERS;

/** Folding a larger shift could cost any amount of memory. */
const LONGEST_FOLDED_SHIFT = 1024n;

const isShort = (count: bigint): boolean => count >= -LONGEST_FOLDED_SHIFT && count <= LONGEST_FOLDED_SHIFT;

export const ON_BIGINTS: Partial<Record<Op, (a: bigint, b: bigint) => bigint | undefined>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => (BigInt.asIntN(Number(LONGEST_FOLDED_SHIFT), a) === a ? a * b : undefined),
  quot: (a, b) => (b === 0n ? undefined : a / b),
  rem: (a, b) => (b === 0n ? undefined : a % b),
  neg: (a) => -a,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => (isShort(b) ? a << b : undefined),
  shr: (a, b) => (isShort(b) ? a >> b : undefined),
};
