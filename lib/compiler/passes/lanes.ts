/**
 * How each value varies across the lanes of a gang, and where the lanes can part ways. Lanes are consecutive items of
 * the innermost dimension. A shape describes only the lanes that are on.
 */
import {
  incomingValues,
  isInteger,
  numberOf,
  type Block,
  type Kernel,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import type { Memory } from '../world';

/** A number is the step from one lane to the next, so 0 means the same on all lanes. */
export type Shape = number | 'varying';

/** Up to this stride, a dense access and a shuffle beat a gather. */
export const LONGEST_DENSE_STRIDE = 8;
/** A table of this size is looked up in four registers. */
export const TABLE_BYTES = 256;
/** Keeps a stride times a lane number within int32. */
const LONGEST_STRIDE = 2 ** 24;

export interface Lanes {
  shapeOf(value: Value): Shape;
  /** Some lanes can reach the end of this block while others are still inside it. */
  diverges(block: Block): boolean;
  /** Some lanes can leave this block or loop for an outer one, while others go on. */
  leaks(region: Block | Loop): boolean;
}

export const ONE_LANE: Lanes = { shapeOf: () => 0, diverges: () => false, leaks: () => false };

function shapeOfOp({ op, type, args, detail }: Value, shapes: readonly Shape[]): Shape {
  if (op === 'overtaken' || op === 'holdsUp' || op === 'atomic' || detail.array?.scope === 'lane') return 'varying';
  if (op === 'position') return 1;
  if (shapes.every((shape) => shape === 0)) return 0;
  if (shapes.includes('varying')) return 'varying';
  const [a, b, c] = shapes as number[];
  const linear = (stride: number): Shape => (Math.abs(stride) <= LONGEST_STRIDE && stride !== 0 ? stride : 'varying');
  switch (op) {
    case 'lt':
    case 'le':
    case 'eq':
      return a === b ? 0 : 'varying';
    case 'min':
    case 'max':
      return a === b ? a : 'varying';
    case 'select':
      return a === 0 && b === c ? b : 'varying';
    case 'convert':
      return type === 'i32' || type === 'u32' || type === 'i64' ? a : 'varying';
  }
  if (!detail.exact || !isInteger(type)) return 'varying';
  const [first, second] = args.map(numberOf);
  switch (op) {
    case 'add':
      return a + b === 0 ? 0 : linear(a + b);
    case 'sub':
      return a === b ? 0 : linear(a - b);
    case 'neg':
      return -a;
    case 'mul':
      return first !== undefined ? linear(b * first) : second !== undefined ? linear(a * second) : 'varying';
    default:
      return 'varying';
  }
}

/** An index that is `source >> shift` plus uniform offsets, so that each two or four lanes share an element. */
export interface SharedIndex {
  readonly source: Value;
  readonly shift: number;
  readonly offsets: readonly Value[];
}

export function sharingOf(lanes: Lanes, index: Value, offsets: readonly Value[] = []): SharedIndex | undefined {
  const { op, type, args, detail } = index;
  if (type !== 'i32') return undefined;
  const own = args.filter((arg) => lanes.shapeOf(arg) !== 0);
  if (op === 'add' && detail.exact && own.length === 1)
    return sharingOf(lanes, own[0], [...offsets, args.find((arg) => arg !== own[0])!]);
  const shift = op === 'shr' ? numberOf(args[1]) : undefined;
  return (shift === 1 || shift === 2) && lanes.shapeOf(args[0]) === 1 ? { source: args[0], shift, offsets } : undefined;
}

/** How an access steps through memory. The lanes' own copies of an element lie side by side. */
export function strideOf(lanes: Lanes, array: Memory, index: Value): Shape {
  const shape = lanes.shapeOf(index);
  return array.scope !== 'lane' ? shape : shape === 0 ? 1 : 'varying';
}

/** `item` is the index that steps from lane to lane. */
export function inferLanes(kernel: Kernel, item = kernel.items.at(-1)!): Lanes {
  const incoming = incomingValues(kernel);
  const shapes = new Map<Value, Shape>([[item, 1]]);
  const diverging = new Set<Block>();
  const leaking = new Set<Block | Loop>();
  const shapeOf = (value: Value): Shape => shapes.get(value) ?? 0;
  let changed: boolean;

  /** Shapes only ever move to 'varying', so the search ends. */
  function assign(value: Value, shape: Shape): void {
    const before = shapes.get(value);
    if (before === shape || before === 'varying') return;
    shapes.set(value, before === undefined ? shape : 'varying');
    changed = true;
  }

  function mark<T>(set: Set<T>, member: T): void {
    changed ||= !set.has(member);
    set.add(member);
  }

  function merge(into: Value, sources: readonly Value[]): void {
    for (const source of sources) if (source.op !== 'unset') assign(into, shapeOf(source));
  }

  function leave(target: Block, condition: Value, around: readonly (Block | Loop)[]): void {
    let partial = shapeOf(condition) !== 0;
    for (const region of around.slice(around.indexOf(target) + 1).reverse()) {
      partial ||= region.kind === 'block' && diverging.has(region);
      if (partial) mark(leaking, region);
    }
    if (partial) mark(diverging, target);
  }

  function visit(body: readonly Statement[], around: readonly (Block | Loop)[]): void {
    for (const statement of body) {
      if (statement.kind === 'value') {
        assign(statement, shapeOfOp(statement, statement.args.map(shapeOf)));
      } else if (statement.kind === 'break' || statement.kind === 'bail') {
        leave(statement.kind === 'break' ? statement.target : kernel.root, statement.condition, around);
      } else if (statement.kind === 'block') {
        visit(statement.body, [...around, statement]);
        for (const result of statement.results) {
          if (diverging.has(statement)) assign(result, 'varying');
          else merge(result, incoming.get(result)!);
        }
      } else if (statement.kind === 'loop') {
        statement.carried.forEach((carried, k) => assign(carried, shapeOf(statement.initial[k])));
        visit(statement.body, [...around, statement]);
        statement.carried.forEach((carried, k) => merge(carried, [statement.next[k]]));
      }
    }
  }

  do {
    changed = false;
    visit([kernel.root], []);
  } while (changed);
  return { shapeOf, diverges: (block) => diverging.has(block), leaks: (region) => leaking.has(region) };
}
