import type { Memory } from '../world';
import { isTrue, type Kernel, type Statement, type Value } from './ir';

function nameOf({ op, id, type, detail }: Value): string {
  if (op === 'constant')
    return Object.is(detail.constant, -0) ? '-0' : `${detail.constant}${type === 'bigint' ? 'n' : ''}`;
  if (op === 'input') return `input${detail.slot}`;
  if (op === 'item') return `item${detail.dimension}`;
  return op === 'unset' ? op : `v${id}`;
}

const list = (values: readonly Value[]): string => values.map(nameOf).join(', ');
const declared = (value: Value): string => `${nameOf(value)}: ${value.type}`;
const when = (condition: Value): string => (isTrue(condition) ? '' : ` if ${nameOf(condition)}`);
const element = (array: Memory, index: Value): string => `${array.name}[${nameOf(index)}]`;

function linesOf(statement: Statement): string[] {
  const nested = (body: readonly Statement[]): string[] => body.flatMap(linesOf).map((line) => `  ${line}`);
  switch (statement.kind) {
    case 'value': {
      const { op, args, detail } = statement;
      const operands = op === 'load' ? element(detail.array!, args[0]) + when(args[1]) : list(args);
      return [`${declared(statement)} = ${op}${detail.bits ?? ''}${detail.exact ? ' exact' : ''} ${operands}`];
    }
    case 'store':
      return [`store ${element(statement.array, statement.index)} = ${list(statement.values)}${when(statement.guard)}`];
    case 'break':
      return [`break b${statement.target.id}(${list(statement.values)})${when(statement.condition)}`];
    case 'bail':
      return [`bail ${statement.cause}${when(statement.condition)}`];
    case 'block':
      return [
        `block b${statement.id}(${statement.results.map(declared).join(', ')}) {`,
        ...nested(statement.body),
        '}',
      ];
    case 'loop': {
      const carried = statement.carried.map((value, k) => `${declared(value)} = ${nameOf(statement.initial[k])}`);
      return [`loop (${carried.join(', ')}) {`, ...nested(statement.body), `} next (${list(statement.next)})`];
    }
  }
}

export function printKernel({ prelude, root }: Kernel): string {
  return [...prelude, root].flatMap(linesOf).join('\n');
}
