/** Literals, as source text, with the awkward ones well represented. */
import type { Choices } from '../choices';

const words = (text: string): string[] => text.trim().split(/\s+/);

const SMALL = words('1 0 2 3 -1 4 5 7 8 -2 -3 10 16 31 32 33 -7 64 100');
const EDGES = words(`
  255 256 127 128 -128 -129 32767 32768 65535 65536 46341 1000003 16777216 16777217 1073741824 2147483646 2147483647
  2147483648 -2147483647 -2147483648 -2147483649 2654435761 4294967295 4294967296 4294967297 -4294967296 94906267
  4503599627370496 9007199254740991 9007199254740992 -9007199254740991 -9007199254740992`);
const FRACTIONS = words('0.5 -0.5 1.5 2.5 -1.5 0.25 0.1 -0.3 3.75 254.5 255.5 0.001 0.49999999999999994 2147483647.5');
const SPECIAL = words(`
  -0 NaN Infinity -Infinity -0 NaN 5e-324 -5e-324 1e-40 1e-46 3.4028235677973366e38 1.7976931348623157e308 1e21
  9223372036854775808 -9223372036854775808 18446744073709551616 4503599627370495.5 -1e300`);
const BIG_SMALL = words('1n 0n 2n 3n -1n 7n -5n 10n 255n 1000000007n');
const BIG_EDGES = words(`
  0x7fffffffn 0x80000000n 0xffffffffn 0x100000000n 0x1fffffffffffffn 0x20000000000001n -0x20000000000001n
  0x7fffffffffffffffn 0x8000000000000000n -0x8000000000000000n 0xffffffffffffffffn 0x10000000000000000n
  0x9e3779b97f4a7c15n 0x100000001b3n 2n**127n -(2n**127n) 2n**128n-1n 2n**200n+1n 2n**254n`);

/** Makes a literal safe as an operand. */
export const operand = (text: string): string => (/^-|\*/.test(text) ? `(${text})` : text);

export const smallInteger = (draw: Choices): string => draw.pick(SMALL);

export const integer = (draw: Choices): string => draw.oneOf([3, () => draw.pick(SMALL)], [2, () => draw.pick(EDGES)]);

export function anyNumber(draw: Choices): string {
  return draw.oneOf([4, () => integer(draw)], [2, () => draw.pick(FRACTIONS)], [2, () => draw.pick(SPECIAL)]);
}

export const anyBigInt = (draw: Choices): string =>
  draw.oneOf([1, () => draw.pick(BIG_SMALL)], [1, () => draw.pick(BIG_EDGES)]);
