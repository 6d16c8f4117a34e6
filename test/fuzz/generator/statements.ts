/** Statements, as lines of source. */
import type { Option } from '../choices';
import { bigint, truncated } from './bigints';
import { binaryStatement } from './binary';
import { channelOf, outputElement } from './indices';
import { loop } from './loops';
import { condition, number } from './numbers';
import { objectStatement } from './objects';
import { declare, namesOf, OUTPUTS, type Made, type Scope, type Variable } from './scope';
import { sharedStatement } from './sharing';
import { braced, indent } from './source';

const ASSIGNMENTS = [
  '=',
  '+=',
  '=',
  '+=',
  '-=',
  '*=',
  '/=',
  '%=',
  '|=',
  '&=',
  '^=',
  '<<=',
  '>>=',
  '>>>=',
  '||=',
  '??=',
];

function declaration(scope: Scope): Made {
  const { draw, kernel } = scope;
  const name = kernel.fresh('t');
  const keyword = draw.pick(['let', 'const', 'let', 'var']);
  const type = kernel.features.bigints && draw.chance(0.5) ? 'bigint' : 'number';
  const value = type === 'bigint' ? bigint(scope) : number(scope);
  return [[`${keyword} ${name} = ${value};`], { name, type, mutable: keyword !== 'const' }];
}

/** What is assigned may come round again, and unbounded products would then fill the memory. */
function bigAssignment(scope: Scope, target: string): string {
  const { draw } = scope;
  return draw.oneOf(
    [2, () => `${target} = ${truncated(scope, `${target} ${draw.pick(['+', '*', '^'])} ${bigint(scope)}`)};`],
    [1, () => `${target} ${draw.pick(['+=', '-=', '^=', '*='])} ${bigint({ ...scope, variables: [] })};`],
    [0.3, () => `${target}${draw.pick(['++', '--'])};`],
  );
}

export function assignment(scope: Scope): string {
  const { draw } = scope;
  const { name, type } = draw.pick(scope.variables.filter(({ mutable }) => mutable));
  if (type === 'bigint') return bigAssignment(scope, name);
  return draw.oneOf(
    [5, () => `${name} ${draw.pick(ASSIGNMENTS)} ${number(scope)};`],
    [1, () => `${name} = (${name} ${draw.pick(['+', '* 31 +', '-'])} ${number(scope)}) ${draw.pick(['| 0', '% m'])};`],
    [1, () => `${name} = Math.${draw.pick(['max', 'min'])}(${name}, ${number(scope)});`],
    [1, () => `${name}${draw.pick(['++', '--', ' += 2', ' -= s'])};`],
  );
}

export function store(scope: Scope): string[] {
  const { draw, kernel } = scope;
  if (kernel.features.pure) return scope.variables.some(({ mutable }) => mutable) ? [assignment(scope)] : [];
  const array = draw.pick(OUTPUTS);
  const { stride } = kernel.layouts[array];
  const channel = kernel.fresh('k');
  const inChannel = declare(scope, { name: channel, type: 'number', limit: stride });
  const everyChannel = (): string[] =>
    Array.from(
      { length: Number(stride) },
      (_, k) => `${channelOf(scope, array, k)} = ${number({ ...scope, depth: 1 })};`,
    );
  return draw.oneOf(
    [6, () => [`${outputElement(scope, array)} = ${number(scope)};`]],
    [2, () => [`${outputElement(scope, array)} ${draw.pick(ASSIGNMENTS)} ${number(scope)};`]],
    [0.5, () => [`${outputElement(scope, array)}${draw.pick(['++', '--'])};`]],
    [Number(stride) > 1 && 6, () => (draw.chance(0.2) ? everyChannel().reverse() : everyChannel())],
    [
      stride !== '1' && 4,
      () =>
        braced(`for (let ${channel} = 0; ${channel} < ${stride}; ${channel}++)`, [
          `${channelOf(scope, array, channel)} = ${number(inChannel)};`,
        ]),
    ],
    [
      kernel.features.bigints && 12,
      () => [`${outputElement(scope, 'big')} ${draw.pick(['=', '=', '=', '+=', '^='])} ${bigint(scope)};`],
    ],
  );
}

function branch(scope: Scope): string[] {
  const lines = braced(`if (${condition(scope)})`, block(scope));
  return scope.draw.chance(0.4) ? [...lines.slice(0, -1), ...braced('} else', block(scope))] : lines;
}

function switchStatement(outer: Scope): string[] {
  const { draw } = outer;
  const scope = { ...outer, jumps: [...outer.jumps, 'break'] };
  const subject = `${number(scope)}${draw.pick([' & 3', ' % 4', ''])}`;
  const clauses = draw.list('clause', 1, 3, () => ({
    head: `case ${draw.oneOf([5, () => draw.pick(['0', '1', '2', '3', '-1'])], [1, () => number({ ...scope, depth: 0 })])}:`,
    lines: [...block(scope, 1), ...(draw.chance(0.3) ? [] : ['break;'])],
  }));
  const fallback = draw.below(clauses.length + 1) - 1;
  return braced(
    `switch (${subject})`,
    clauses.flatMap(({ head, lines }, k) => braced(k === fallback ? 'default:' : head, lines)),
  );
}

function labelled(scope: Scope): string[] {
  const label = scope.kernel.fresh('block');
  return braced(`${label}:`, block({ ...scope, jumps: [...scope.jumps, `break ${label}`] }, 3));
}

function throwing(scope: Scope): string[] {
  const { draw } = scope;
  const test = draw.oneOf(
    [2, () => draw.pick(['i === n - 1', 'i === 5', 'i % 19 === 18', 'i > n / 2'])],
    [2, () => `i > 8 && ${condition(scope)}`],
    [1, () => condition(scope)],
  );
  const action = draw.oneOf(
    [2, () => `throw new ${draw.pick(['Error', 'RangeError'])}('item ' + i);`],
    [3, () => `throw new TypeError(\`item \${i} has \${${outputElement(scope, draw.pick(OUTPUTS))}}\`);`],
    [1, () => `throw ${number(scope)};`],
    [1, () => `${outputElement(scope, 'out')} = ${draw.pick(['maybe[i]', '1n'])};`],
  );
  return [`if (${test}) ${action}`];
}

/** A function of two numbers. It sees only the functions declared before it, so there is no recursion. */
export function functionDeclaration(outer: Scope): Made {
  const { draw, kernel } = outer;
  const [name, ...params] = ['f', 't', 't'].map((prefix) => kernel.fresh(prefix));
  const scope = declare(
    { ...outer, jumps: [], returns: number, inFunction: true, depth: 2, nesting: Math.min(outer.nesting, 1) },
    ...params.map((param): Variable => ({ name: param, type: 'number', mutable: true })),
  );
  const list = `(${params.join(', ')}${draw.chance(0.15) ? ' = 2' : ''})`;
  const body = (): string[] => sequence(scope, 0, 2, (end) => [`return ${number(end)};`]);
  const lines = draw.oneOf(
    [2, () => [`const ${name} = ${list} => ${number(scope)};`]],
    [1, () => braced(`const ${name} = ${list} =>`, body(), ';')],
    [1, () => braced(`function ${name}${list}`, body())],
  );
  return [lines, { name, type: 'function' }];
}

function attempt(scope: Scope): string[] {
  const { draw, kernel } = scope;
  const caught = kernel.fresh('t');
  const raise = (): string => `throw ${draw.chance(0.3) ? "new RangeError('inner')" : number(scope)}`;
  const handler = (): string[] => [
    `const ${caught} = typeof error === 'number' ? error : ${draw.pick(['-1', '+(error instanceof RangeError)'])};`,
    ...block(declare(scope, { name: caught, type: 'number' })),
  ];
  const catches = !draw.chance(0.25);
  const thrown = catches ? [raise(), raise()] : [];
  const early = catches ? [`if (${condition(scope)}) ${thrown[0]};`] : [];
  return [
    'try {',
    ...indent([...early, ...block({ ...scope, jumps: [...scope.jumps, ...thrown] })]),
    ...(catches ? ['} catch (error) {', ...indent(handler())] : []),
    ...(!catches || draw.chance(0.3) ? ['} finally {', ...indent(block(scope))] : []),
    '}',
  ];
}

function logging(scope: Scope): string[] {
  const { draw } = scope;
  const test = draw.pick(['i % 19 === 3', 'i === 1', 'i === n - 1', 'i === n - 2', '(i & 15) > 13']);
  return [`if (${test}) console.log(i${draw.chance(0.5) ? `, ${number({ ...scope, depth: 1 })}` : ''});`];
}

/** A statement of the kinds that only some kernels have. */
export function specialStatements(scope: Scope): Option<Made>[] {
  const { habits, binary, objects, logs } = scope.kernel.features;
  return [
    [habits.length > 0 && 6, () => sharedStatement(scope)],
    [binary && 6, () => [[binaryStatement(scope)]]],
    [logs && 6, () => [logging(scope)]],
    [objects && 10, () => objectStatement(scope)],
  ];
}

function statement(scope: Scope): Made {
  const { draw, kernel, jumps } = scope;
  const { throws, catches } = kernel.features;
  const nests = scope.nesting > 0;
  const inner = { ...scope, nesting: scope.nesting - 1, depth: 2 };
  const assigns = namesOf(scope, ({ mutable }) => mutable).length > 0;
  return draw.oneOf<Made>(
    [3, () => [store(scope)]],
    [3, () => declaration(scope)],
    [assigns && (scope.loops > 0 ? 10 : 4), () => [[assignment(scope)]]],
    [nests && 3, () => [branch(inner)]],
    [nests && scope.loops < 2 && 4, () => [loop(inner)]],
    [nests && 0.7, () => [switchStatement(inner)]],
    [nests && 0.5, () => [labelled(inner)]],
    [jumps.length > 0 && 3, () => [[`if (${condition(inner)}) ${draw.pick(jumps)};`]]],
    [0.7, () => [[`if (${condition(inner)}) return${scope.returns ? ` ${scope.returns(inner)}` : ''};`]]],
    [nests && !scope.inFunction && 0.7, () => functionDeclaration(inner)],
    [throws && 3, () => [throwing(inner)]],
    [throws && nests && 0.5, () => [['try {', ...indent(block(inner)), ...braced('} catch', store(inner))]]],
    [catches && nests && 5, () => [attempt(inner)]],
    ...specialStatements(scope),
  );
}

/** Statements that each see what the earlier ones declared, as does `finish`. */
export function sequence(outer: Scope, least: number, most: number, finish?: (scope: Scope) => string[]): string[] {
  let scope = outer;
  const lines = outer.draw.list('statement', least, most, () => {
    const [made, ...declared] = statement(scope);
    scope = declare(scope, ...declared);
    return made;
  });
  return [...lines.flat(), ...(finish?.(scope) ?? [])];
}

export function block(scope: Scope, most = 2): string[] {
  return sequence(scope, 1, most);
}
