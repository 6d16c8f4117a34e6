/**
 * Where an item is a whole row, and ends in a counted loop along it, makes each round of that loop an item. Lanes then
 * run along the row and not across rows. It is for the caller to check that the new items are independent.
 */
import {
  accessesIn,
  arrayOf,
  collect,
  escapes,
  isTrue,
  writes,
  type Block,
  type Break,
  type Kernel,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import type { Facts } from '../ranges';
import { dimensionOf } from '../ranges/affine';
import { valueOf, type Bound } from '../ranges/bounds';
import { stepOf } from '../ranges/loops';
import type { Nest } from '../space';
import { LONGEST_DENSE_STRIDE } from './lanes';

const FEWEST_ROUNDS = 32;
const MOST_DIMENSIONS = 3;

/** The loop that ends an item, if all that comes before it can be done again for each round. */
function finalLoop(block: Block): Loop | undefined {
  const { body } = block;
  const last = body.at(-1);
  const leaves = last?.kind === 'break' && last.target === block && isTrue(last.condition);
  const at = body.length - (leaves ? 2 : 1);
  const before = body.slice(0, at);
  if (accessesIn(before).some(writes) || collect(before, 'loop').length > 0) return undefined;
  const final: Statement | undefined = body[at];
  return final?.kind === 'loop' ? final : final?.kind === 'block' && leaves ? finalLoop(final) : undefined;
}

function testOf({ condition }: Break): Value | undefined {
  const test = condition.op === 'not' ? condition.args[0] : undefined;
  return test?.op === 'lt' || test?.op === 'le' ? test : undefined;
}

/** How often a loop comes round, if its first test is against a count that is the same for every item. */
export function exactRounds(loop: Loop, exit: Break, facts: Facts, limit = testOf(exit)?.args[1]): Bound | undefined {
  const { bounds } = facts;
  const test = testOf(exit);
  if (!test) return undefined;
  const room = facts.at(exit)?.difference(limit!, test.args[0]);
  const perRound = room?.terms.get(loop);
  if (!room || room.terms.size !== 1 || typeof perRound !== 'number' || perRound >= 0) return undefined;
  const last = bounds.apply('div', bounds.sub(room.constant, test.op === 'lt' ? 1 : 0), -perRound);
  return bounds.add(bounds.apply('floor', last), 1);
}

/** The rounds of a whole chunk, where the last may be cut short, as by `Math.min(start + size, n)`. */
function mostRounds(loop: Loop, exit: Break, facts: Facts): Bound | undefined {
  const [limit, known] = [testOf(exit)?.args[1], facts.at(exit)];
  if (limit?.op !== 'min' || !known) return undefined;
  const [own, all] = limit.args[0].invariant ? limit.args.toReversed() : limit.args;
  const form = known.range(own).affine;
  const count = exactRounds(loop, exit, facts, own);
  if (!all.invariant || !form || count === undefined) return undefined;
  if ([...form.terms.keys()].some((atom) => dimensionOf(atom) === undefined)) return undefined;
  // Otherwise most of the new items could have nothing to do.
  const { bounds } = facts;
  const [ends, end] = [known.span(form), known.range(all).lo];
  return bounds.prove(ends.lo, 'le', end) && bounds.prove(ends.hi, 'le', bounds.add(end, count)) ? count : undefined;
}

class Collapser extends Rewriter {
  constructor(
    private readonly collapsed: Loop,
    private readonly dropped: Break | undefined,
    private readonly dimension: number,
  ) {
    super();
  }

  protected override loop(loop: Loop): void {
    if (loop !== this.collapsed) return super.loop(loop);
    const { builder } = this;
    const step = (carried: Value, next: Value): Value => {
      if (next === carried) return builder.constant(0);
      const [a, b] = next.args.map((arg) => (arg.invariant ? this.copyOf(arg) : step(carried, arg)));
      return builder.binary(next.op, a, b);
    };
    const round = builder.item(this.dimension);
    const values = loop.carried.map((carried, k) => {
      const moved = builder.binary('mul', round, step(carried, loop.next[k]));
      return builder.binary('add', this.copyOf(loop.initial[k]), moved);
    });
    this.bind(loop.carried, values);
    this.statements(loop.body.filter((statement) => statement !== this.dropped));
    builder.break(builder.root);
  }
}

export function collapseRowLoop(kernel: Kernel, facts: Facts, space: Nest['space']): Nest | undefined {
  const { body } = kernel.root;
  const loop = space.length < MOST_DIMENSIONS ? finalLoop(kernel.root) : undefined;
  const exit = loop?.body.find(({ kind }) => kind !== 'value');
  if (!loop || exit?.kind !== 'break' || escapes(loop.body.filter((statement) => statement !== exit))) return undefined;
  // A bail hands over a whole item, and BigInts can bail.
  if (
    collect(body, 'bail').length > 0 ||
    collect(body, 'value').some(({ type, op, detail }) => type === 'bigint' || (op === 'call' && !detail.routine))
  )
    return undefined;

  // Rounds that became items would not share their lane's memory.
  if (accessesIn(body).some((access) => arrayOf(access).scope)) return undefined;

  const known = facts.at(exit);
  const counts = (carried: Value, k: number): boolean => {
    if (!known || carried.type !== 'number' || stepOf(known, carried, loop.next[k]) === undefined) return false;
    return known.range(carried).affine !== undefined && !known.range(carried).minusZero;
  };
  const alongRows = collect(loop.body, 'store').every((store) => {
    const stride = facts.at(store)?.range(store.index).affine?.terms.get(loop);
    return stride !== undefined && Math.abs(valueOf(stride)) <= LONGEST_DENSE_STRIDE;
  });
  if (!alongRows || !loop.carried.every(counts)) return undefined;
  const exact = exactRounds(loop, exit, facts);
  const count = exact ?? mostRounds(loop, exit, facts);
  if (count === undefined || !facts.bounds.prove(FEWEST_ROUNDS, 'le', count)) return undefined;
  const total = space.reduce((product, dimension) => facts.bounds.mul(product, dimension.count), count);
  if (!facts.bounds.prove(total, 'le', Number.MAX_SAFE_INTEGER)) return undefined;
  const collapser = new Collapser(loop, exact === undefined ? undefined : exit, space.length);
  return { kernel: collapser.rewrite(kernel), space: [...space, { start: 0, count }] };
}
