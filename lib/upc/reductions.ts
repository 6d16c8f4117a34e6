/**
 * Each thread combines a share of the elements, and then the threads' totals are combined in order. Where the elements'
 * order matters, a thread's share is one stretch of indices, which it copies in. Otherwise it is what the thread owns.
 */
import { invalidType, outOfRange } from '../errors';
import { isShared, pointerOf, SharedArray, type Shared } from './array';
import { agree, share } from './barriers';
import { checkFlags } from './collectives';
import {
  elementOf,
  elementOfValues,
  viewClassOf,
  type Element,
  type NumericArray,
  type NumericType,
  type ValueOf,
  type Values,
  type ValuesClass,
} from './elements';
import { checkInteger, upcError } from './errors';
import { MYTHREAD, self, THREADS } from './identity';
import { CALLS, type Call } from './native';
import { heed } from './objects';
import { isBitwise, operatorOf, type Combine, type Op, type Operator } from './operators';
import { placeOf, spanOf, type SharedPointer } from './pointer';

/** UPC's arguments. `nelems` may be left out if `src` is an array, and `blockSize` is `src`'s unless it is given. */
export type ReduceArguments<Type extends NumericType> = [
  dst: Shared<Type>,
  src: Shared<Type>,
  op: Op<ValueOf<Type>>,
  nelems?: number,
  blockSize?: number,
  func?: Combine<ValueOf<Type>> | null,
  flags?: number,
];

interface Reduction {
  readonly call: Call;
  readonly to: SharedPointer;
  readonly from: SharedPointer;
  readonly count: number;
  readonly element: Element;
  readonly View: ValuesClass;
  readonly operator: Operator;
}

/** Checks the arguments, and returns once all threads have arrived with the same. */
function begin(call: Call, [dst, src, op, nelems, blockSize, func, flags = 0]: readonly unknown[]): Reduction {
  const [target, source] = [pointerOf('dst', dst), pointerOf('src', src)];
  const element = source.window.typed();
  const View = viewClassOf('src', element);
  if (target.window.typed() !== element) throw invalidType('The element type of dst', element.type.name, target.type);
  const count = checkInteger('nelems', nelems ?? (src instanceof SharedArray ? src.length : undefined));
  const block = checkInteger('blockSize', blockSize ?? source.block);
  const operator = operatorOf(element, op, func);
  checkFlags(flags as number);
  const withBlock = (p: SharedPointer): SharedPointer =>
    blockSize === undefined ? p : p.cast({ type: null }).cast({ type: element.type, block });
  const [to, from] = [call === 'reduce' ? target : withBlock(target), withBlock(source)];
  agree(call, [...placeOf(to), ...spanOf(from, count), element.code, operator.code]);
  self().checkSpan(...spanOf(from, count));
  self().checkSpan(...spanOf(to, call === 'reduce' ? 1 : count));
  return { call, to, from, count, element, View, operator };
}

/** This thread's stretch of indices, after one spare element. */
function readStretch({ from, count, View }: Reduction): { first: number; padded: Values } {
  const size = Math.ceil(count / THREADS);
  const first = Math.min(count, MYTHREAD * size);
  const padded = new View(1 + Math.min(size, count - first));
  self().readSpan(...spanOf(from.add(first), padded.length - 1), padded.subarray(1));
  return { first, padded };
}

function ownedBy({ from, count, element, View }: Reduction): Values {
  const [at, owned] = self().ownPartOf(...spanOf(from, count));
  const { object } = from.window;
  if (owned > 0 && object.isAligned(element, at) && object.bufferOf(MYTHREAD))
    return object.viewOf(element, MYTHREAD, at, owned)!;
  const values = new View(owned);
  if (owned > 0) self().get(object.id, MYTHREAD, at, values, values.byteLength);
  return values;
}

let hasMessages: boolean | undefined;

/**
 * Whether thread 0 combines for all, so that messages do not grow with the square of the threads. MPI's own reduction
 * would round in another order. A function of the program's runs on every thread, as it may throw.
 */
function isCentral({ code }: Operator): boolean {
  return code >= 0 && (hasMessages ??= self().hasCollectives());
}

/** A total travels in a pair, whose second says whether there is one. */
function setPair(pairs: Values, k: number, total: unknown): void {
  [pairs[2 * k], pairs[2 * k + 1]] = [total, typeof total === 'bigint' ? 1n : 1];
}

/** The totals of the first `threads` threads that have any values. With a `root`, only that thread may ask for any. */
function totalsOf({ call, View, operator }: Reduction, values: Values, threads: number, root?: number): Values {
  const mine = new View(2);
  if (values.length > 0) {
    operator.fold(values, mine);
    setPair(mine, 0, mine[0]);
  }
  const all = new View(2 * (root === undefined ? THREADS : threads));
  share(call, [], root === undefined ? 'gatherAll' : 'gather', mine, all, root);
  let found = 0;
  for (let thread = 0; thread < threads; thread++) if (all[2 * thread + 1]) all[found++] = all[2 * thread];
  return all.subarray(0, found);
}

/** Gives an array of the one total, or an empty one. */
function combined({ View, operator }: Reduction, totals: Values): Values {
  const total = new View(Math.min(totals.length, 1));
  if (totals.length > 0) operator.fold(totals, total);
  return total;
}

/** The same, for the values of the threads before this one. Those that have none come last. */
function totalBefore(reduction: Reduction, values: Values): Values {
  const { call, View, operator } = reduction;
  if (!isCentral(operator)) return combined(reduction, totalsOf(reduction, values, MYTHREAD));
  const threads = MYTHREAD === 0 ? THREADS : 0;
  const totals = totalsOf(reduction, values, threads, 0);
  operator.scan(totals, 1);
  const [all, mine] = [new View(2 * threads), new View(2)];
  for (let thread = 1; thread < totals.length; thread++) setPair(all, thread, totals[thread - 1]);
  heed(self().scatter(CALLS.indexOf(call), all, mine));
  return mine.subarray(0, mine[1] ? 1 : 0);
}

/** Collective. Sets the one element at `dst` to the combination of `src`'s elements. */
export function reduce<Type extends NumericType>(...given: ReduceArguments<Type>): void {
  const reduction = begin('reduce', given);
  const { to, count, operator } = reduction;
  if (count === 0) throw outOfRange('nelems', 'at least 1', count);
  const values = operator.commutes ? ownedBy(reduction) : readStretch(reduction).padded.subarray(1);
  const total = combined(reduction, totalsOf(reduction, values, to.thread === MYTHREAD ? THREADS : 0, to.thread));
  if (total.length > 0) self().put(...placeOf(to), total, total.byteLength);
  agree('reduce');
}

/** Collective. Sets each element of `dst` to the combination of `src`'s elements up to and including that one. */
export function prefixReduce<Type extends NumericType>(...given: ReduceArguments<Type>): void {
  const reduction = begin('prefixReduce', given);
  const { to, from, operator } = reduction;
  if (to.thread !== from.thread || to.phase !== from.phase || to.block !== from.block)
    throw upcError('ERR_UPC_AFFINITY', 'dst must have the thread, the phase and the block size of src');
  const { first, padded } = readStretch(reduction);
  const values = padded.subarray(1);
  const before = totalBefore(reduction, values);
  padded.set(before);
  operator.scan(before.length > 0 ? padded : values, 1);
  self().writeSpan(...spanOf(to.add(first), values.length), values);
  agree('prefixReduce');
}

/** `all` has room for every thread's values if this thread combines them, and else for its own. It ends with the result. */
function combineAll(values: Values, all: Values, element: Element, operator: Operator): void {
  const central = isCentral(operator);
  share('allReduce', [element.code, operator.code], central ? 'gather' : 'gatherAll', values, all);
  if (!central || MYTHREAD === 0) operator.scan(all, values.length);
  if (!central) return;
  const result = all.subarray(all.length - values.length);
  share('allReduce', [], 'broadcast', result, result);
}

function combineArrays(values: Values, op: unknown, func: unknown): Values {
  const element = elementOfValues('value', values);
  const operator = operatorOf(element, op, func);
  const all = new element.View!(values.length * (isCentral(operator) && MYTHREAD > 0 ? 1 : THREADS));
  combineAll(values, all, element, operator);
  return new element.View!(all.subarray(all.length - values.length));
}

/** Kept, since making typed arrays would cost more than the barrier. */
const [DOUBLES, INTEGERS, BIGINTS] = [Float64Array, Int32Array, BigInt64Array].map((type) => {
  const element = elementOf('', type);
  return { element, mine: new element.View!(1), all: new element.View!(THREADS) };
});

function combineScalars(value: unknown, op: unknown, func: unknown): unknown {
  if (typeof value !== 'number' && typeof value !== 'bigint')
    throw invalidType('value', 'a number, a BigInt or a typed array', value);
  if (typeof value === 'bigint' && value !== BigInt.asIntN(64, value))
    throw outOfRange('value', 'a signed 64-bit integer, or in a BigUint64Array', value);
  // As in JavaScript, the bitwise operators take numbers as 32-bit integers.
  const { element, mine, all } = typeof value === 'bigint' ? BIGINTS : isBitwise(op) ? INTEGERS : DOUBLES;
  mine[0] = value;
  combineAll(mine, all, element, operatorOf(element, op, func));
  return all[THREADS - 1];
}

/**
 * Collective. Combines each thread's value, in thread order, and gives all threads the same result. Typed arrays are
 * combined element by element. With shared arguments it is `reduce`, which UPC calls `upc_all_reduce`.
 */
export function allReduce(value: number, op?: Op<number>, func?: Combine<number>): number;
export function allReduce(value: bigint, op?: Op<bigint>, func?: Combine<bigint>): bigint;
export function allReduce<A extends NumericArray>(values: A, op?: Op<A[number]>, func?: Combine<A[number]>): A;
export function allReduce<Type extends NumericType>(...given: ReduceArguments<Type>): void;
export function allReduce(...given: unknown[]): unknown {
  const [value, op = 'add', func] = given;
  if (isShared(value)) return reduce(...(given as ReduceArguments<NumericType>));
  return ArrayBuffer.isView(value) ? combineArrays(value as Values, op, func) : combineScalars(value, op, func);
}
