/**
 * The one IR: typed SSA values in nested blocks and loops, for a single item.
 *
 * - Control only ever leaves a block through a `break`, which carries the block's results. No list of statements falls
 *   off its end, save a loop's body, which then starts again with `next`.
 * - A value is visible from its definition to the end of the list that holds it.
 * - Up to narrowing, values are JavaScript's: `number`, `bigint` and `bool`. After it they have machine types.
 */
import type { Obstacle, Place } from '../obstacle';
import type { Memory } from '../world';

export type IntegerType = 'i32' | 'u32' | 'i64' | 'u64' | 'i128' | 'u128' | 'i256';
export type MachineType = 'bool' | IntegerType | 'f32' | 'f64';
export type Type = 'number' | 'bigint' | MachineType;

/** Values that no statement defines. */
type LeafOp =
  | 'constant'
  /** A place-holder that no run observes. */
  | 'unset'
  /** A slot of the frame. */
  | 'input'
  /** The item's index in one dimension. */
  | 'item'
  /** A result of a block. */
  | 'result'
  /** A value that a loop carries. */
  | 'carried';

/** On bools, `and` and `or` are logical. On numbers, bit operations take the results of `toInt32`. */
type SharedOp =
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  /** Integer division, rounding towards zero. The divisor is not zero. */
  | 'quot'
  /** `a * b % m`, for three unsigned 64-bit integers, with no overflow. */
  | 'productRem'
  | 'rem'
  | 'neg'
  | 'abs'
  | 'min'
  | 'max'
  | 'and'
  | 'or'
  | 'xor'
  | 'shl'
  | 'shr'
  | 'clz32'
  | 'sqrt'
  | 'floor'
  | 'ceil'
  | 'trunc'
  | 'lt'
  | 'le'
  | 'eq'
  | 'not'
  | 'select'
  /** True, but no analysis knows that. */
  | 'always'
  /** The item's place in the launch's own order. */
  | 'position'
  /** The C function `detail.routine`, of doubles. With no routine, the item goes to V8. */
  | 'call'
  /** (index, guard, operand, expected?). An atomic `detail.update` of an element, which gives the old value. */
  | 'atomic'
  /** (index, guard). Gives zero where the guard is false. */
  | 'load';

type SourceOp =
  | 'ushr'
  | 'imul'
  | 'round'
  | 'sign'
  | 'fround'
  | 'toInt32'
  /** The two int32 halves of a double's bits, and the double that two of them make. */
  | 'highWord'
  | 'lowWord'
  | 'fromWords'
  /** A float32's bits as an int32, and back. */
  | 'floatBits'
  | 'fromFloatBits'
  /** What a store to a Uint8ClampedArray keeps. */
  | 'toClampedByte'
  /** (index, length): the index is an integer below the length, and not negative. */
  | 'inBounds'
  /** From an integer-valued number. */
  | 'toBigInt'
  | 'toNumber'
  /** `detail.bits` low bits of a BigInt, signed or not. */
  | 'asIntN'
  | 'asUintN';

type MachineOp =
  /** To another type, which holds the value (a float type: its nearest). */
  | 'convert'
  /** Between integer types, keeping the low bits. */
  | 'wrap'
  | 'bitcast'
  | 'copysign'
  | 'fma'
  /** The undo log may have no room for another round of a loop. */
  | 'undoFull'
  /** A lower item throws, or has bailed while this one runs on and on. */
  | 'overtaken'
  /** Counts `detail.rounds` of work, and says whether enough has been done since the last poll. */
  | 'pollDue'
  /** This item has run very long, while a lower lane of its gang waits for it. */
  | 'holdsUp';

export type Op = LeafOp | SharedOp | SourceOp | MachineOp;

export type Update = 'add' | 'sub' | 'and' | 'or' | 'xor' | 'min' | 'max' | 'load' | 'exchange' | 'compareExchange';

export type Constant = number | bigint | boolean;

export interface Detail {
  readonly constant?: Constant;
  readonly slot?: number;
  readonly dimension?: number;
  readonly rounds?: number;
  readonly routine?: string;
  readonly update?: Update;
  /** The width of a BigInt input, or of a truncation. */
  readonly bits?: number;
  readonly signed?: boolean;
  /** Of integer arithmetic: neither the operands nor the result have wrapped. */
  readonly exact?: boolean;
  /** Of 32-bit arithmetic: the operands and the result fit 16 bits, with a sign. */
  readonly isShort?: boolean;
  /** Of short arithmetic: they even fit 8 bits, with no sign. */
  readonly onBytes?: boolean;
  readonly array?: Memory;
  readonly place?: Place;
  /**
   * Of a load whose index moves with the item: all items of a gang may load, wanted or not, and each may load all the
   * elements of a short stride, which starts `window` elements before the index.
   */
  readonly window?: number;
  /** Of a load: the element is within the array's first 256 bytes. */
  readonly fromTable?: boolean;
  /** Of a load: nothing changes its array while the kernel runs. */
  readonly isUnwritten?: boolean;
  /** Of a load: V8 may show its value when it runs the item again, so it counts as a read even if nothing uses it. */
  readonly isKept?: boolean;
}

export interface Value {
  readonly kind: 'value';
  /** Rises in the order of making. */
  readonly id: number;
  readonly op: Op;
  readonly type: Type;
  readonly args: readonly Value[];
  readonly detail: Detail;
  /** The same for every item of a launch, and visible everywhere. */
  readonly invariant: boolean;
}

export interface Block {
  readonly kind: 'block';
  readonly id: number;
  results: Value[];
  body: Statement[];
}

export interface Loop {
  readonly kind: 'loop';
  readonly id: number;
  carried: Value[];
  initial: Value[];
  next: Value[];
  body: Statement[];
  /** It comes round at most this often. */
  rounds: number;
  /** For costs, where that is not the usual share of `rounds`. */
  expectedRounds?: number;
}

export interface Break {
  readonly kind: 'break';
  readonly target: Block;
  condition: Value;
  values: Value[];
}

/**
 * - `throw`: V8 will throw here, having read only `reads`.
 * - `opaque`: V8 may do anything from here on, so the items must run in order.
 * - `guess`: V8 goes on as the IR would have, had its machine types been wide enough.
 * - `retry`: not for V8. The item starts again once the rest of its gang has ended.
 */
export type BailCause = 'throw' | 'opaque' | 'guess' | 'retry';

/** Hands the whole item to V8. */
export interface Bail {
  readonly kind: 'bail';
  readonly cause: BailCause;
  condition: Value;
  readonly reads: Value[];
  /** Where it throws, or why V8 must take over. */
  readonly reason?: Place | Obstacle;
}

/** Writes `values` to consecutive elements, where the guard holds. */
export interface Store {
  readonly kind: 'store';
  readonly array: Memory;
  readonly index: Value;
  readonly values: Value[];
  readonly guard: Value;
  readonly place: Place;
  /** It logs what it overwrites, for a later bail to put back. Once is enough if its index is fixed for the item. */
  readonly undoable?: 'always' | 'once';
}

export type Statement = Value | Block | Loop | Break | Bail | Store;

export interface Kernel {
  /** The index in each dimension, outermost first. */
  readonly items: readonly Value[];
  /** The invariant values, each after its operands. */
  prelude: Value[];
  /** Leaving it ends the item. */
  readonly root: Block;
}

export function constantOf(value: Value): Constant | undefined {
  return value.detail.constant;
}

export function numberOf(value: Value): number | undefined {
  const constant = value.detail.constant;
  return typeof constant === 'number' || typeof constant === 'bigint' ? Number(constant) : undefined;
}

export function isTrue(value: Value): boolean {
  return value.detail.constant === true;
}

export function isFloat(type: Type): boolean {
  return type === 'f32' || type === 'f64';
}

export function isInteger(type: Type): type is IntegerType {
  return type[0] === 'i' || type[0] === 'u';
}

export function isSigned(type: Type): boolean {
  return type[0] === 'i';
}

export function bitsOf(type: Type): number {
  return type === 'bool' ? 1 : Number(type.slice(1));
}

/** Visits statements in program order, a block or loop before its body. */
export function walk(body: readonly Statement[], visit: (statement: Statement) => void): void {
  for (const statement of body) {
    visit(statement);
    if (statement.kind === 'block' || statement.kind === 'loop') walk(statement.body, visit);
  }
}

export function collect<K extends Statement['kind']>(
  body: readonly Statement[],
  kind: K,
): Extract<Statement, { kind: K }>[] {
  const found: Extract<Statement, { kind: K }>[] = [];
  walk(body, (statement) => {
    if (statement.kind === kind) found.push(statement as Extract<Statement, { kind: K }>);
  });
  return found;
}

export function sizeOf(body: readonly Statement[]): number {
  let size = 0;
  walk(body, () => size++);
  return size;
}

export function breaksTo(block: Block): Break[] {
  return collect(block.body, 'break').filter((jump) => jump.target === block);
}

/** Whether a value that a loop uses is sure to have been made before it. */
export function isBefore(value: Value, loop: Loop): boolean {
  return value.invariant || value.op === 'item' || value.id < loop.id;
}

/** Whether an index is the same in every round of a loop, as far as a look at its last few steps shows. */
export function isFixedIn(loop: Loop, value: Value, depth = 6): boolean {
  if (isBefore(value, loop)) return true;
  const computes = value.detail.exact === true || value.op === 'convert';
  return computes && depth > 0 && value.args.every((arg) => isFixedIn(loop, arg, depth - 1));
}

/** The break that a loop starts with, if only values without effects come before it. */
export function leadingExitOf({ body }: Loop): Break | undefined {
  const first = body.find((statement) => statement.kind !== 'value' || isAtomic(statement));
  return first?.kind === 'break' ? first : undefined;
}

/** The comparisons that end a loop. */
export function exitTests(loop: Loop): Value[] {
  return loop.body
    .flatMap((statement) => (statement.kind === 'break' ? [statement.condition] : []))
    .map((condition) => (condition.op === 'not' ? condition.args[0] : condition))
    .filter(({ op }) => op === 'lt' || op === 'le');
}

/** Whether control can leave these statements other than at their end. */
export function escapes(body: readonly Statement[]): boolean {
  const inside = new Set(collect(body, 'block'));
  return collect(body, 'bail').length > 0 || collect(body, 'break').some((jump) => !inside.has(jump.target));
}

/** The values that a statement uses itself, leaving out its body and what it passes to a block or loop. */
export function operandsOf(statement: Statement): readonly Value[] {
  switch (statement.kind) {
    case 'value':
      return statement.args;
    case 'store':
      return [statement.index, statement.guard, ...statement.values];
    case 'break':
      return [statement.condition];
    case 'bail':
      return [statement.condition, ...statement.reads];
    case 'block':
    case 'loop':
      return [];
  }
}

/** For each block result and carried value, the values that flow into it. A carried value lists (initial, next). */
export function incomingValues(kernel: Kernel): Map<Value, Value[]> {
  const incoming = new Map<Value, Value[]>();
  walk(kernel.root.body, (statement) => {
    if (statement.kind === 'block') {
      for (const result of statement.results) incoming.set(result, []);
    } else if (statement.kind === 'break') {
      statement.values.forEach((value, k) => incoming.get(statement.target.results[k])!.push(value));
    } else if (statement.kind === 'loop') {
      statement.carried.forEach((value, k) => incoming.set(value, [statement.initial[k], statement.next[k]]));
    }
  });
  return incoming;
}

export function usedValues(kernel: Kernel): Set<Value> {
  const used = new Set([...incomingValues(kernel).values()].flat());
  walk(kernel.root.body, (statement) => operandsOf(statement).forEach((operand) => used.add(operand)));
  return used;
}

export type Access = Store | Value;

export function arrayOf(access: Access): Memory {
  return access.kind === 'store' ? access.array : access.detail.array!;
}

export function indexOf(access: Access): Value {
  return access.kind === 'store' ? access.index : access.args[0];
}

export function isAccess(statement: Statement): statement is Access {
  return statement.kind === 'store' || (statement.kind === 'value' && statement.detail.array !== undefined);
}

export function isAtomic(statement: Statement): boolean {
  return statement.kind === 'value' && statement.op === 'atomic';
}

export function guardOf(access: Access): Value {
  return access.kind === 'store' ? access.guard : access.args[1];
}

export function writes(access: Access): boolean {
  return access.kind === 'store' || (access.op === 'atomic' && access.detail.update !== 'load');
}

export function accessesIn(body: readonly Statement[]): Access[] {
  const found: Access[] = [];
  walk(body, (statement) => {
    if (isAccess(statement)) found.push(statement);
  });
  return found;
}
