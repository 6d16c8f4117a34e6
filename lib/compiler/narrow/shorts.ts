/** Marks the integer operations that give the same result in 16 bits, and the minima and maxima of bytes. */
import { bitsOf, isInteger, numberOf, type Op, type Value } from '../ir/ir';
import type { Range } from '../ranges/range';
import type { Step } from './step';

const LIMIT = 2 ** 15;
const OPS: readonly Op[] = ['add', 'sub', 'mul', 'neg', 'abs', 'min', 'max', 'and', 'or', 'xor', 'quot', 'shl', 'shr'];

/** LLVM narrows other operations on bytes by itself. */
const PICKS: readonly Op[] = ['min', 'max'];

const isWord = ({ type }: Value): boolean => isInteger(type) && bitsOf(type) === 32;

/** Between the two 32-bit types, which hold a short value alike. */
export const isRenaming = (value: Value): boolean =>
  (value.op === 'wrap' || value.op === 'convert') && isWord(value) && isWord(value.args[0]);

const beneath = (value: Value): Value => (isRenaming(value) ? beneath(value.args[0]) : value);

/** Only ends that are constants count, as any other would cost a guard. */
export function isShort({ lo, hi, integer, nan }: Range): boolean {
  return integer && !nan && typeof lo === 'number' && typeof hi === 'number' && -LIMIT < lo && hi < LIMIT;
}

const isByte = (of: Range): boolean => isShort(of) && (of.lo as number) >= 0 && (of.hi as number) <= 255;

/** `made` is the machine form of `value`. */
export function markedIfShort({ builder, known, held, types }: Step, value: Value, made: Value): Value {
  const core = beneath(made);
  if (!OPS.includes(core.op) || !isWord(core) || core.invariant || !isShort(known.range(value))) return made;
  const sources = core.op === 'quot' ? value.args[0].args : value.args;
  const shorts = sources.filter((arg) => types.of(arg) && isShort(known.range(arg))).map((arg) => beneath(held(arg)));
  const suits = (arg: Value): boolean => shorts.includes(beneath(arg)) || Math.abs(numberOf(arg)!) < LIMIT;
  const isShift = core.op === 'shl' || core.op === 'shr';
  if (!core.args.every(suits) || (isShift && !(numberOf(core.args[1])! < 16))) return made;
  // An unsigned operation would see a negative operand as a huge one.
  if (core.type === 'u32' && sources.some((arg) => !((known.range(arg).lo as number) >= 0))) return made;
  const onBytes = value.op === core.op && PICKS.includes(core.op) && sources.every((arg) => isByte(known.range(arg)));
  const marked = builder.value(core.op, core.type, core.args, { ...core.detail, isShort: true, onBytes });
  return builder.value('wrap', made.type, [marked]);
}
