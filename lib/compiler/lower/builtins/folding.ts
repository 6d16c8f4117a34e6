/** Built-ins of strings, on constants. A mode or a unit that is put in lower case can then still name a property. */
import { constantOf } from '../../ir/ir';
import type { Primitive } from '../../world';
import type { Call, Context } from '../context';
import { literal, type JsValue, type Simple } from '../values';

const METHODS = [
  'toLowerCase',
  'toUpperCase',
  'trim',
  'charAt',
  'slice',
  'substring',
  'indexOf',
  'includes',
  'startsWith',
  'endsWith',
] as const;

/** None of them throws, given strings and numbers. */
const PURE = new Map<string, (...args: never[]) => Primitive>([
  ...METHODS.map((name) => [`String.prototype.${name}`, String.prototype[name]] as const),
  ['parseFloat', parseFloat],
  ['parseInt', parseInt],
]);

function constantIn(simple: Simple | undefined): Primitive {
  return simple?.kind === 'string' ? simple.text : simple?.kind === 'number' ? constantOf(simple.value) : undefined;
}

/** The result of a call, if it is known now. */
export function foldedCall(cx: Context, name: string, { receiver, args }: Call): JsValue | undefined {
  const builtin = PURE.get(name);
  const operands = args.map((value) => (value.length === 1 ? constantIn(value[0].is) : undefined));
  const text = constantIn(receiver);
  if (!builtin || operands.includes(undefined) || (name.startsWith('String') && text === undefined)) return undefined;
  return literal(cx.builder, Reflect.apply(builtin, text, operands) as Primitive);
}
