/**
 * Interleaves the independent chains of a long stretch of arithmetic, such as two random draws. LLVM keeps the order that
 * it is given, and a core cannot look ahead as far as the start of the second chain.
 */
import { isAtomic, type Statement, type Value } from '../ir/ir';
import type { Runs } from './runs';

/** A core sees past a shorter stretch by itself. */
const SHORTEST_STRETCH = 60;

const canMove = (statement: Statement): statement is Value =>
  statement.kind === 'value' && statement.args.length > 0 && statement.op !== 'call' && !isAtomic(statement);

/** What has the most steps after it goes first, which also keeps each value after those that it needs. */
function byHeight(stretch: readonly Value[], runs: Runs | undefined): Value[] {
  const heights = new Map(stretch.map((value) => [value, 0]));
  for (const value of stretch.toReversed()) {
    const leader = runs?.get(value)?.leader;
    for (const needed of leader && leader !== value ? [...value.args, leader] : value.args)
      if (heights.has(needed)) heights.set(needed, Math.max(heights.get(needed)!, heights.get(value)! + 1));
  }
  return stretch.toSorted((a, b) => heights.get(b)! - heights.get(a)!);
}

export function interleaved(body: readonly Statement[], runs: Runs | undefined): Statement[] {
  const stretches: Statement[][] = [];
  body.forEach((statement, k) => {
    if (k > 0 && canMove(statement) && canMove(body[k - 1])) stretches.at(-1)!.push(statement);
    else stretches.push([statement]);
  });
  return stretches.flatMap((stretch) =>
    stretch.length < SHORTEST_STRETCH ? stretch : byHeight(stretch as Value[], runs),
  );
}
