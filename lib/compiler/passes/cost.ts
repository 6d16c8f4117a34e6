/** Rough costs in cycles, to choose between lanes and scalar code, and between a test and a masked arm. */
import {
  arrayOf,
  bitsOf,
  exitTests,
  indexOf,
  isFloat,
  isTrue,
  type Access,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import type { Target } from '../target';
import { LONGEST_DENSE_STRIDE, type Lanes } from './lanes';

const SCALAR_OP = 0.3;
const VECTOR_OP = 0.35;
const ACCESS = 0.5;
const DIVISION = 4;
const CALL = 30;
const GATHERED_LANE = 1.6;
const SCATTERED_LANE = 2;
/** A lane that LLVM has to test, take out of its vector and put back. */
const MASKED_LANE = 4;
const UNPREDICTABLE_BRANCH = 4;
/** The gang goes on until its last lane is done. */
const UNEVEN_LOOP = 1.3;
/** The same, where each item counts up to a limit of its own, as along the rows of a sparse matrix. */
const RAGGED_LOOP = 3;
const USUAL_ROUNDS = 16;

export interface Gang {
  readonly width: number;
  readonly lanes: Lanes;
  readonly target: Target;
}

function accessCost(access: Access, { width, lanes, target }: Gang, masked: boolean): number {
  const { bytes } = arrayOf(access).element;
  const shape = lanes.shapeOf(indexOf(access));
  const writes = access.kind === 'store';
  if (width === 1 || (shape === 0 && !writes)) return ACCESS;
  const partial = writes
    ? masked || !isTrue(access.guard)
    : access.detail.window === undefined && (masked || !isTrue(access.args[1]));
  const needsMask = partial || (writes && shape !== 'varying' && shape > access.values.length);
  if (shape !== 'varying' && shape !== 0 && shape >= -1 && shape <= LONGEST_DENSE_STRIDE) {
    if (needsMask && bytes < target.maskedBytes) return width * (partial ? MASKED_LANE : SCATTERED_LANE);
    return Math.ceil((Math.abs(shape) * width * bytes * 8) / target.vectorBits) * (needsMask ? 2 : 1) * ACCESS;
  }
  if (writes) return width * (partial && bytes < 4 ? MASKED_LANE : SCATTERED_LANE);
  return width * (partial && !target.gathers ? MASKED_LANE : GATHERED_LANE);
}

function valueCost(value: Value, { width, lanes, target }: Gang): number {
  const { op, type, args } = value;
  const bits = Math.max(32, bitsOf(type), ...args.map((arg) => bitsOf(arg.type)));
  const divides = op === 'div' || op === 'sqrt' || op === 'quot' || op === 'rem';
  const byConstant = divides && !isFloat(type) && args[1].op === 'constant';
  if (op === 'rem' && isFloat(type)) return CALL * (lanes.shapeOf(value) === 0 ? 1 : width);
  const scalar =
    divides && bits > 64
      ? CALL
      : divides && !byConstant
        ? DIVISION
        : (SCALAR_OP * (byConstant ? 4 : 1) * Math.max(bits, 64)) / 64;
  if (lanes.shapeOf(value) !== 'varying') return scalar;
  const inScalars = bits > 64 || (bits === 64 && divides && !isFloat(type) && !target.wideIntegers);
  if (inScalars) return width * (scalar + 2);
  const registers = Math.ceil((width * bits) / target.vectorBits);
  return registers * (divides ? 2 * DIVISION : op === 'mul' && bits === 64 && !target.wideIntegers ? 2 : VECTOR_OP);
}

function isRagged(loop: Loop, lanes: Lanes): boolean {
  const counters = loop.carried.filter((carried, k) => loop.next[k].op === 'add' && loop.next[k].args[0] === carried);
  return exitTests(loop).some((test) => lanes.shapeOf(test) !== 0 && test.args.some((arg) => counters.includes(arg)));
}

/**
 * The cost of running these statements once, for a whole gang. `divergence` tells scalar code which of its branches
 * depend on the item.
 */
export function costOf(
  body: readonly Statement[],
  gang: Gang,
  masked = false,
  divergence = gang.lanes,
  isLoop = false,
): number {
  let cost = 0;
  for (const statement of body) {
    switch (statement.kind) {
      case 'value':
        cost += statement.op === 'load' ? accessCost(statement, gang, masked) : valueCost(statement, gang);
        break;
      case 'store':
        cost += accessCost(statement, gang, masked);
        break;
      case 'break':
      case 'bail': {
        if (isTrue(statement.condition)) break;
        const isRare = isLoop || statement.kind === 'bail';
        const mispredicts = gang.width === 1 && !isRare && divergence.shapeOf(statement.condition) !== 0;
        cost += mispredicts ? UNPREDICTABLE_BRANCH : SCALAR_OP;
        masked ||= gang.lanes.shapeOf(statement.condition) !== 0;
        break;
      }
      case 'block':
        cost += costOf(statement.body, gang, masked, divergence);
        masked ||= gang.lanes.leaks(statement);
        break;
      case 'loop': {
        const uneven = gang.lanes.leaks(statement);
        const round = costOf(statement.body, gang, masked || uneven, divergence, true);
        const waiting = !uneven ? 1 : isRagged(statement, gang.lanes) ? RAGGED_LOOP : UNEVEN_LOOP;
        cost += round * Math.min(statement.rounds, USUAL_ROUNDS) * waiting;
      }
    }
  }
  return cost;
}
