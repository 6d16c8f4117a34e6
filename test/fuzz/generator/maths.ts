/** Calls of the functions of `Math` that round, with arguments spread over the ranges that their algorithms split. */
import { literal, number } from './numbers';
import type { Scope } from './scope';

const UNARY = 'exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh cbrt'.split(
  ' ',
);
const SCALES = ['', '', '', ' / 7', ' * 0.013', ' * 1e-9', ' * 41.3', ' * 1e7', ' * Math.PI / 4', ' % 1', ' + 1'];
const EXPONENTS = ['2', '0.5', '3', '(-1)', '(-0.5)', '0', '1', '4', '(1 / 3)', '2.4', 'm', 'u'];

export function maths(scope: Scope): string {
  const { draw } = scope;
  const argument = (): string => `(${number(scope)}${draw.pick(SCALES)})`;
  const power = (base: string, exponent: string): string =>
    draw.chance(0.5) ? `Math.pow(${base}, ${exponent})` : `(${base} ** ${exponent})`;
  return draw.oneOf(
    [10, () => `Math.${draw.pick(UNARY)}${argument()}`],
    [
      1,
      () => `random(${draw.pick(['7', 'm', '0.5'])}, ${draw.pick(['i', 'x', 'i + 4294967296'])}, ${number(scope)} & 3)`,
    ],
    [1, () => `Math.atan2(${argument()}, ${argument()})`],
    [1, () => `Math.hypot(${draw.list('argument', 1, 3, argument).join(', ')})`],
    [2, () => power(argument(), draw.pick(EXPONENTS))],
    [1, () => power(draw.chance(0.5) ? draw.pick(['2', '10', 'Math.E']) : literal(scope), argument())],
    [1, () => power(argument(), argument())],
  );
}
