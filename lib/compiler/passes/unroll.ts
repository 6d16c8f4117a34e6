/**
 * Unrolls the loops in which each lane walks along a row of its own, so that the accesses of several rounds make one
 * run. The rounds that are left over go through the loop as it was.
 */
import {
  accessesIn,
  arrayOf,
  bitsOf,
  collect,
  indexOf,
  isAccess,
  isBefore,
  leadingExitOf,
  sizeOf,
  type Break,
  type Kernel,
  type Loop,
  type Value,
} from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { roundsToExpect } from './cost';
import { stepOfCarried, stepOfIndex } from './indices';
import type { Lanes } from './lanes';
import { isScattered } from './runs';

/** The rounds in one pass. Small elements get twice as many. */
const BATCH = 4;
const MOST_STATEMENTS = 400;

const isSmall = (bytes: number): boolean => bytes < 4;

interface Walk {
  readonly exit: Break;
  readonly counter: Value;
  readonly batch: number;
  readonly bytes: readonly number[];
}

/** Whether a test that holds for some value of the counter holds for every lower one. */
function isUpperLimit(test: Value, counter: Value, loop: Loop): boolean {
  const isFixed = (value: Value): boolean =>
    isBefore(value, loop) ||
    (value.op === 'convert' && isFixed(value.args[0])) ||
    (value.detail.exact === true && value.args.every(isFixed));
  if (test.op === 'and') return test.args.every((arg) => isFixed(arg) || isUpperLimit(arg, counter, loop));
  if (test.op !== 'lt' && test.op !== 'le') return false;
  const [a, limit] = test.args;
  const widens = a.op === 'convert' && bitsOf(a.type) > bitsOf(counter.type);
  return (widens ? a.args[0] : a) === counter && isFixed(limit);
}

function walkOf(loop: Loop, lanes: Lanes): Walk | undefined {
  const { body } = loop;
  const exit = leadingExitOf(loop);
  if (exit?.condition.op !== 'not' || collect(body, 'loop').length > 0) return undefined;
  // The undo log has room for each store once in a round.
  if (accessesIn(body).some((access) => access.kind === 'store' && access.undoable)) return undefined;
  // A counter that never wraps leaves less than a batch of rounds, once the last of a batch would.
  const counter = loop.carried.find(
    (each, k) =>
      loop.next[k].detail.exact && stepOfCarried(loop, each) === 1 && isUpperLimit(exit.condition.args[0], each, loop),
  );
  const walking = body
    .filter(isAccess)
    .filter((access) => isScattered(access, lanes) && Math.abs(stepOfIndex(loop, indexOf(access))) === 1);
  if (!counter || walking.length === 0) return undefined;
  const bytes = walking.map((access) => arrayOf(access).element.bytes);
  const batch = bytes.some(isSmall) ? 2 * BATCH : BATCH;
  return loop.rounds >= batch && batch * sizeOf(body) <= MOST_STATEMENTS ? { exit, counter, batch, bytes } : undefined;
}

class Unroller extends Rewriter {
  constructor(
    private readonly walks: ReadonlyMap<Loop, Walk | undefined>,
    private readonly lanes: Lanes,
  ) {
    super();
  }

  protected override loop(loop: Loop): void {
    const walk = this.walks.get(loop);
    if (!walk) return super.loop(loop);
    const { builder } = this;
    const batches = builder.openBlock();
    const main = builder.openLoop(this.flowing(loop.initial, loop), Math.ceil(loop.rounds / walk.batch));
    main.expectedRounds = roundsToExpect(loop, this.lanes) / walk.batch;
    builder.break(batches, builder.not(this.holdsForBatch(loop, walk, main)), [...main.carried]);
    let values = main.carried;
    for (let round = 0; round < walk.batch && builder.reachable; round++) {
      this.bind(loop.carried, values);
      this.statements(loop.body.filter((statement) => statement !== walk.exit));
      if (builder.reachable) values = this.flowing(loop.next, loop);
    }
    builder.closeLoop(main, values);

    const left = builder.closeBlock(batches);
    if (left) this.copyLoop(loop, left, walk.batch).expectedRounds = this.lanes.leaks(loop) ? walk.batch - 1 : 1;
  }

  private holdsForBatch(loop: Loop, { exit, counter, batch }: Walk, main: Loop): Value {
    const { builder } = this;
    const first = main.carried[loop.carried.indexOf(counter)];
    const last = builder.binary('add', first, builder.constant(batch - 1, first.type));
    this.copies.set(counter, last);
    return builder.and(builder.compare('lt', first, last), this.copyAhead(exit.condition.args[0], loop));
  }
}

/** Nothing, if it has no such loop. */
export function unrollWalks(kernel: Kernel, lanes: Lanes): { kernel: Kernel; walksSmallElements: boolean } | undefined {
  const walks = new Map(collect(kernel.root.body, 'loop').map((loop) => [loop, walkOf(loop, lanes)]));
  const bytes = [...walks.values()].flatMap((walk) => walk?.bytes ?? []);
  if (bytes.length === 0) return undefined;
  return { kernel: new Unroller(walks, lanes).rewrite(kernel), walksSmallElements: bytes.every(isSmall) };
}
