/** Inner loops. Nothing but the loop's own head changes its counter, so each ends within a few rounds. */
import { condition, number } from './numbers';
import { declare, type Scope } from './scope';
import { braced } from './source';
import { assignment, block } from './statements';

/** A trip count, and an expression for what it usually stays within. */
function tripCount(scope: Scope): readonly [count: string, limit: string] {
  const { draw } = scope;
  const fixed = (count: string) => [count, count] as const;
  return draw.oneOf<readonly [string, string]>(
    [4, () => fixed(draw.pick(['2', '3', '4', '1', '5', '9', '0']))],
    [3, () => fixed(draw.pick(['m', 's']))],
    [2, () => [draw.pick(['(i & 7)', '(x % 5)', 'Math.min(i, 7)', '(y & 3)']), '7']],
    [2, () => [`(${number(scope)} & 7)`, '7']],
    [1, () => [`Math.min(${number(scope)}, 6)`, '6']],
  );
}

/** Counters that pass the ends of the integer types, or are not integers. */
const ODD_HEADS = [
  'let # = 2147483645; # <= 2147483649; #++',
  'let # = -2147483646; # > -2147483651; #--',
  'let # = 4294967293; # < 4294967299; # += 2',
  'let # = -0; # < 2; # += 0.5',
  'let # = 1; # < 5e9; # *= 50',
  'let # = i; # > 0; # >>= 2',
  'let # = x - 1; # <= x + 1; #++',
  'let # = Math.max(0, i - 2); # < Math.min(n, i + 3); #++',
  'let # = -2; # !== 2; #++',
];

export function loop(outer: Scope): string[] {
  const { draw, kernel } = outer;
  const [k, label] = [kernel.fresh('k'), kernel.fresh('loop')];
  const [count, limit] = tripCount(outer);
  const jumps = ['break', 'continue', ...outer.jumps, `break ${label}`, `continue ${label}`];
  const scope = declare({ ...outer, jumps, loops: outer.loops + 1 }, { name: k, type: 'number', limit });
  const accumulates = scope.variables.some(({ mutable }) => mutable) && draw.chance(0.7);
  const body = [...block(scope), ...(accumulates ? [draw.part('assignment', () => assignment(scope))] : [])];
  const prefix = body.some((line) => line.includes(`${label};`)) ? `${label}: ` : '';
  const counted = (head: string): string[] => braced(`${prefix}for (${head})`, body);
  const conditional = (head: string, first: string, tail = ''): string[] => [
    `let ${k} = -1;`,
    ...braced(prefix + head, [first, ...body], tail),
  ];
  return draw.oneOf(
    [6, () => counted(`let ${k} = 0; ${k} < ${count}; ${k}++`)],
    [1, () => counted(`let ${k} = ${count} - 1; ${k} >= 0; ${k}--`)],
    [1, () => counted(`let ${k} = -${limit}; ${k} <= ${limit}; ${k}++`)],
    [1, () => counted(`var ${k} = d; ${k} < ${count}; ${k} += ${draw.pick(['2', '3', 'Math.max(s, 1)'])}`)],
    [1, () => counted(draw.pick(ODD_HEADS).replaceAll('#', k))],
    [1.5, () => conditional(`while (${condition(scope)} && ${k} < ${count})`, `${k}++;`)],
    [1, () => conditional('do', `${k}++;`, ` while (${k} < ${count});`)],
    [1, () => conditional('for (;;)', `if (!(++${k} < ${count})) break;`)],
  );
}
