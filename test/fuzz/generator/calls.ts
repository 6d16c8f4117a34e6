/** The five loops: what each one's body returns, and how it is called. */
import type { Choices } from '../choices';
import { bigint } from './bigints';
import { receiver, visited } from './fixtures';
import { condition, number } from './numbers';
import { record } from './objects';
import { anyForm, countedForm, type Form } from './ranges';
import type { Features, Scope } from './scope';
import { anyBigInt, anyNumber } from './values';

export interface Caller {
  readonly form: Form;
  /** Makes what the body returns, unless that is ignored. */
  readonly returns?: (scope: Scope) => string;
  /** A variable that the form gives the body. */
  readonly given?: string;
  /** One call of the loop with `body`. */
  call(options: readonly string[]): string;
}

interface Fold {
  readonly returns: (scope: Scope) => string;
  readonly combine: string;
  /** Options that are true of it. */
  readonly vouched: readonly string[];
  initial(): string;
  readonly output: string;
}

const NUMBER_COMBINERS = [
  ...['a + b', 'a + b', 'a + b', 'a * b', 'Math.max(a, b)', 'Math.min(a, b)', 'a ^ b', 'a | b', 'a & b'],
  ...['(a + b) | 0', '(a + b) >>> 0', '(b > a ? b : a)', '(a < b ? a : b)', 'a - b', '(a * 31 + b) | 0', 'b', 'a || b'],
];
const BIGINT_COMBINERS = ['a + b', 'a ^ b', 'BigInt.asUintN(64, a + b)', '(b > a ? b : a)', '(a * b) % 1000000007n'];
const RECORD_COMBINERS = ['({ x: a.x + b.x, y: a.y + b.y })', '(b.x > a.x ? b : a)'];

/** For values of every type. */
const ASSOCIATIVE = ['b', 'a || b', 'a && b'];

function anyFold(draw: Choices, { bigints, objects }: Features): Fold {
  const fold = (returns: Fold['returns'], results: string[], initial: () => string, output: string): Fold => {
    const result = draw.pick(results);
    const isVouched = (ASSOCIATIVE.includes(result) || returns === bigint) && draw.chance(0.4);
    return {
      // An operator that meets `undefined` among BigInts throws, and where it does so depends on the grouping.
      returns: isVouched && returns === bigint ? (scope) => `(${bigint(scope)}) ?? 0n` : returns,
      combine: `(a, b) => ${result}`,
      vouched: isVouched ? ['associative: true'] : [],
      initial,
      output,
    };
  };
  const start = (): string => (draw.chance(0.5) ? anyNumber(draw) : '0');
  return draw.oneOf(
    [8, () => fold(number, NUMBER_COMBINERS, start, receiver(draw.below(12)))],
    [1, () => fold(condition, ['a || b', 'a && b', 'a + b'], () => draw.pick(['false', 'true', '0']), 'Array(n)')],
    [bigints && 12, () => fold(bigint, BIGINT_COMBINERS, () => anyBigInt(draw), 'new BigInt64Array(n)')],
    [objects && 4, () => fold(record, RECORD_COMBINERS, () => '{ x: 0, y: 1 }', 'Array(n)')],
  );
}

const optionsOf = (options: readonly string[]): string => `{ ${options.join(', ')} }`;

function forCaller(draw: Choices): Caller {
  const form = anyForm(draw, true);
  return { form, call: (options) => `parallelFor(${form.range}, body, ${optionsOf(options)})` };
}

function reduceCaller(draw: Choices, features: Features): Caller {
  const form = anyForm(draw, false);
  const { returns, combine, initial, vouched } = anyFold(draw, features);
  const call: Caller['call'] = (options) =>
    `parallelReduce(${form.range}, body, ${combine}, ${initial()}, ${optionsOf([...options, ...vouched])})`;
  return { form, returns, call };
}

function scanCaller(draw: Choices, features: Features): Caller {
  const { returns, combine, initial, output, vouched } = anyFold(draw, features);
  const call: Caller['call'] = (options) =>
    `parallelScan(n, body, ${combine}, ${initial()}, ${output}, ${optionsOf([...options, ...vouched])})`;
  return { form: countedForm(draw, 'i'), returns, call };
}

function visitingCaller(draw: Choices, loop: string, returns: Caller['returns'], into?: string): Caller {
  const steady = draw.below(33);
  const call: Caller['call'] = (options) =>
    `${loop}(${visited(draw, steady)}, body, ${optionsOf(into ? [...options, `into: ${into}`] : options)})`;
  return { form: countedForm(draw, 'element, i, all'), returns, given: 'element', call };
}

export function anyCaller(draw: Choices, features: Features): Caller {
  const into = (): string | undefined => (draw.chance(0.3) ? receiver(draw.below(12)) : undefined);
  return draw.oneOf(
    [!features.pure && 30, () => forCaller(draw)],
    [3, () => reduceCaller(draw, features)],
    [1.5, () => scanCaller(draw, features)],
    [1, () => visitingCaller(draw, 'parallelMap', number, into())],
    [features.objects && 1, () => visitingCaller(draw, 'parallelMap', record, 'Array(n)')],
    [1, () => visitingCaller(draw, 'parallelFilter', draw.chance(0.2) ? number : condition)],
  );
}
