/**
 * Rough costs in cycles, to choose between lanes and scalar code, and between a test and a masked arm. The constants
 * were set on Zen 5, each by the kernel of `bench/` that is named beside it.
 */
import {
  arrayOf,
  bitsOf,
  collect,
  exitTests,
  indexOf,
  isAtomic,
  isFixedIn,
  isFloat,
  isTrue,
  numberOf,
  sizeOf,
  type Access,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import type { Target } from '../target';
import { LONGEST_DENSE_STRIDE, sharingOf, strideOf, type Lanes } from './lanes';
import type { Runs } from './runs';

const SCALAR_OP = 0.3;
const VECTOR_OP = 0.35;
const ACCESS = 0.5;
/** nBody. */
const DIVISION = 4;
/** The same for one item as for a vector of them: modularPower. */
const PRODUCT_REM = 14;
const CALL = 30;
const ATOMIC = 8;
/** gather, binarySearch. */
const GATHERED_LANE = 1.6;
/** For all of a lane's run but the shuffles: softmax, fnv1a64. */
const RUN_LANE = 1.2;
/** The same, where each run must be checked first. */
const CHECKED_RUN_LANE = 2.4;
/** What a masked gather costs beyond its lanes. */
const MASKED_GATHER = 5;
const SHARED_LOAD = 3;
const TABLE_LOOKUP = 2;
const SCATTERED_LANE = 2.5;
/** A lane that walks along a row of its own, with its pointer in a register: matrixVector. */
const WALKING_LANE = 0.7;
/** More rows than this run out of registers, and of ways in the cache. */
export const MOST_WALKING_LANES = 8;
const CROWDED_ROWS = 1.5;
/** A lane that LLVM has to test, take out of its vector and put back. */
const MASKED_LANE = 4;
const UNPREDICTABLE_BRANCH = 4;
/** A core cannot tell where a loop will end, if that differs from item to item. */
const MISSED_EXIT = 16;
/** A gang goes on until its last lane is done: mandelbrot. */
const UNEVEN_LOOP = 1.3;
/** The same, where each item counts up to a limit of its own: sparseProduct. */
const RAGGED_LOOP = 2.5;
/** What LLVM's vectoriser saves on a plain inner loop of scalar code. */
const INNER_VECTORS = 4;
/** Of an operation on floats, or a product of integers. Any other takes a cycle: biquad, fnv1a64. */
const LONG_LATENCY = 3;
/** triangles. */
const LOAD_LATENCY = 5;
const USUAL_ROUNDS = 16;
/** In statements: tfIdf, sparseProduct. */
const DEAR_TERM = 32;

/** How a body is to run. */
export interface LanePlan {
  readonly width: number;
  readonly lanes: Lanes;
  readonly target: Target;
  /** The operations that are marked short run on lanes of 16 bits. */
  readonly isShort?: boolean;
  readonly runs?: Runs;
}

interface Position {
  readonly plan: LanePlan;
  /** How values would vary across items, which tells scalar code which of its branches are hard to predict. */
  readonly acrossItems: Lanes;
  readonly masked: boolean;
  readonly loop: Loop | undefined;
}

function countersOf(loop: Loop): Value[] {
  return loop.carried.filter((carried, k) => loop.next[k].op === 'add' && loop.next[k].args[0] === carried);
}

/** The counter's step, if an index is a loop's counter plus things that the loop does not change. */
export function stepOfWalk(loop: Loop, index: Value): Value | undefined {
  const [a, b] = index.args;
  if (index.op === 'convert') return stepOfWalk(loop, a);
  if (index.op === 'add')
    return isFixedIn(loop, a) ? stepOfWalk(loop, b) : isFixedIn(loop, b) ? stepOfWalk(loop, a) : undefined;
  return countersOf(loop).includes(index) ? loop.next[loop.carried.indexOf(index)].args[1] : undefined;
}

const walksWith = (loop: Loop, index: Value): boolean => stepOfWalk(loop, index) !== undefined;

function accessCost(access: Access, { plan: { width, lanes, target, runs }, masked, loop }: Position): number {
  const { bytes } = arrayOf(access).element;
  if (isAtomic(access)) return ATOMIC * width;
  const shape = strideOf(lanes, arrayOf(access), indexOf(access));
  const writes = access.kind === 'store';
  if (width === 1 || (shape === 0 && !writes)) return ACCESS;
  if (!writes && shape === 'varying' && access.detail.fromTable)
    return TABLE_LOOKUP * Math.ceil((width * bytes * 8) / target.vectorBits);
  const run = writes ? undefined : runs?.get(access);
  if (run)
    return run.leader === access
      ? width * (run.isWhole && !masked ? RUN_LANE : CHECKED_RUN_LANE)
      : Math.ceil((width * Math.max(bytes, 4) * 8) / target.vectorBits);
  const partial = writes
    ? masked || !isTrue(access.guard)
    : access.detail.window === undefined && (masked || !isTrue(access.args[1]));
  if (shape !== 'varying' && shape !== 0 && shape >= -1 && shape <= LONGEST_DENSE_STRIDE) {
    const needsMask = partial || (writes && shape > access.values.length);
    if (needsMask && bytes < target.maskedBytes) return width * (partial ? MASKED_LANE : SCATTERED_LANE);
    return Math.ceil((Math.abs(shape) * width * bytes * 8) / target.vectorBits) * (needsMask ? 2 : 1) * ACCESS;
  }
  const walks = loop !== undefined && walksWith(loop, indexOf(access));
  if (!writes && !partial && !arrayOf(access).scope && sharingOf(lanes, indexOf(access))) return SHARED_LOAD;
  if (writes && access.values.length > 1) return width * SCATTERED_LANE;
  const lane = writes
    ? partial && bytes < 4
      ? MASKED_LANE
      : SCATTERED_LANE
    : partial && !target.gathers
      ? MASKED_LANE
      : walks && !partial && width <= MOST_WALKING_LANES
        ? WALKING_LANE
        : GATHERED_LANE;
  const isCrowded = walks ? width > MOST_WALKING_LANES : writes && loop !== undefined && !arrayOf(access).scope;
  return width * lane * (isCrowded ? CROWDED_ROWS : 1) + (partial ? MASKED_GATHER : 0);
}

function valueCost(value: Value, { width, lanes, target, isShort }: LanePlan): number {
  const { op, type, args } = value;
  const varies = lanes.shapeOf(value) === 'varying';
  if (op === 'call' || (op === 'rem' && isFloat(type))) return CALL * (varies ? width : 1);
  if (op === 'productRem') return varies ? (PRODUCT_REM * width * 64) / target.vectorBits : PRODUCT_REM;
  const bits = Math.max(32, bitsOf(type), ...args.map((arg) => bitsOf(arg.type)));
  const divides = op === 'div' || op === 'sqrt' || op === 'quot' || op === 'rem';
  const byConstant = divides && !isFloat(type) && args[1].op === 'constant';
  const plain = SCALAR_OP * (byConstant ? 4 : 1) * Math.max(bits / 64, 1);
  const scalar = divides && bits > 64 ? CALL : divides && !byConstant ? DIVISION : plain;
  if (!varies) return scalar;
  if (bits > 64 || (bits === 64 && divides && !isFloat(type) && !target.wideIntegers)) return width * (scalar + 2);
  const slowProduct = op === 'mul' && bits === 64 && !isFloat(type) && !target.wideIntegers;
  const each = divides ? (DIVISION * target.vectorBits) / 256 : slowProduct ? 2 : VECTOR_OP;
  return Math.ceil((width * (isShort ? 16 : bits)) / target.vectorBits) * each;
}

/** The cycles from a carried value to its next, below which no round can go. A counter runs ahead, and holds nothing up. */
function latencyOf(loop: Loop): number {
  const { body, carried, next } = loop;
  const counters = countersOf(loop).filter((counter) => isFixedIn(loop, next[carried.indexOf(counter)].args[1]));
  const ready = new Map(carried.filter((value) => !counters.includes(value)).map((value) => [value, 0]));
  for (const value of body) {
    if (value.kind !== 'value' || !value.args.some((arg) => ready.has(arg))) continue;
    const { op, type, detail } = value;
    const own = detail.array ? LOAD_LATENCY : isFloat(type) || op === 'mul' ? LONG_LATENCY : op === 'wrap' ? 0 : 1;
    ready.set(value, own + Math.max(...value.args.map((arg) => ready.get(arg) ?? 0)));
  }
  return Math.max(0, ...next.map((value) => ready.get(value) ?? (isFloat(value.type) ? LONG_LATENCY : 0)));
}

/** Whether it differs between lanes by more than arithmetic on the item, which keeps neighbours alike. */
function comesFromData(value: Value, lanes: Lanes, depth = 8): boolean {
  if (value.op === 'item' || lanes.shapeOf(value) !== 'varying') return false;
  if (depth === 0 || value.detail.array || value.args.length === 0) return true;
  return value.args.some((arg) => comesFromData(arg, lanes, depth - 1));
}

/** For a whole gang. */
export function roundsToExpect(loop: Loop, lanes: Lanes): number {
  if (loop.expectedRounds !== undefined) return loop.expectedRounds;
  const counters = countersOf(loop);
  const endsOf = ({ args }: Value): Value[] => args.map((arg) => loop.initial[loop.carried.indexOf(arg)] ?? arg);
  const ragged = exitTests(loop).some(
    (test) => test.args.some((arg) => counters.includes(arg)) && endsOf(test).some((end) => comesFromData(end, lanes)),
  );
  return Math.min(loop.rounds, USUAL_ROUNDS) * (!lanes.leaks(loop) ? 1 : ragged ? RAGGED_LOOP : UNEVEN_LOOP);
}

/** Whether the only floats that a loop carries are sums, whose terms pay for vectors although they are added one by one. */
export function sumsDearTerms({ carried, next, body }: Loop): boolean {
  const isSum = (value: Value, k: number): boolean => next[k].op === 'add' && next[k].args.includes(value);
  const divisions = collect(body, 'value').filter(({ op }) => op === 'div' || op === 'sqrt').length;
  const isDear = sizeOf(body) + (divisions * DIVISION) / SCALAR_OP >= DEAR_TERM;
  return isDear && carried.every((value, k) => !isFloat(value.type) || isSum(value, k));
}

function loopCost(loop: Loop, outer: Position): number {
  const { width, lanes } = outer.plan;
  const uneven = lanes.leaks(loop);
  const latency = latencyOf(loop);
  let round = costFrom(loop.body, { ...outer, masked: outer.masked || uneven, loop });

  const isPlain = (statement: Statement): boolean => {
    if (statement.kind !== 'store' && (statement.kind !== 'value' || statement.op !== 'load'))
      return statement.kind !== 'loop';
    const step = stepOfWalk(loop, indexOf(statement));
    return step ? Math.abs(numberOf(step)!) <= INNER_VECTORS : isFixedIn(loop, indexOf(statement));
  };
  const isLong = loop.rounds > USUAL_ROUNDS && collect(loop.body, 'break').length === 1;
  const widens = width === 1 && isLong && loop.body.every(isPlain);
  if (widens && latency < LONG_LATENCY) round /= INNER_VECTORS;
  else round = Math.max(widens && sumsDearTerms(loop) ? round / INNER_VECTORS : round, latency);
  return round * roundsToExpect(loop, lanes) + (width === 1 && outer.acrossItems.leaks(loop) ? MISSED_EXIT : 0);
}

/** A block that only a rare case goes on into, to call a routine, hardly counts. */
function isRarelyFinished(body: readonly Statement[], from: number): boolean {
  return body
    .slice(from + 1, from + 3)
    .some((next) => next.kind === 'value' && (next.op === 'call' || (next.op === 'rem' && isFloat(next.type))));
}

function costFrom(body: readonly Statement[], start: Position): number {
  const { plan, acrossItems } = start;
  let at = start;
  let cost = 0;
  for (const [k, statement] of body.entries()) {
    if (statement.kind === 'store' || (statement.kind === 'value' && statement.detail.array)) {
      cost += accessCost(statement, at);
    } else if (statement.kind === 'value') {
      cost += valueCost(statement, plan);
    } else if (statement.kind === 'loop') {
      cost += loopCost(statement, at);
    } else if (statement.kind === 'block') {
      cost += costFrom(statement.body, at);
      if (plan.lanes.leaks(statement)) at = { ...at, masked: true };
    } else if (!isTrue(statement.condition)) {
      if (statement.kind === 'break' && isRarelyFinished(body, k)) return cost + SCALAR_OP;
      const isRare = body === at.loop?.body || statement.kind === 'bail';
      const mispredicts = plan.width === 1 && !isRare && acrossItems.shapeOf(statement.condition) !== 0;
      cost += mispredicts ? UNPREDICTABLE_BRANCH : SCALAR_OP;
      if (plan.lanes.shapeOf(statement.condition) !== 0) at = { ...at, masked: true };
    }
  }
  return cost;
}

/** The cost of running these statements once, for a whole gang. */
export function costOf(
  body: readonly Statement[],
  plan: LanePlan,
  { masked = false, acrossItems = plan.lanes } = {},
): number {
  return costFrom(body, { plan, acrossItems, masked, loop: undefined });
}
