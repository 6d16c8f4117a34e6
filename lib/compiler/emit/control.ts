/**
 * Blocks, loops and breaks for a gang. A break that all lanes take together is a jump. Any other parks its lanes at the
 * end of its block and turns them off, and the rest go on.
 */
import {
  arrayOf,
  collect,
  escapes,
  isTrue,
  leadingExitOf,
  type Bail,
  type Block,
  type Break,
  type Kernel,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import { costOf } from '../passes/cost';
import { interleaved } from '../passes/interleave';
import { emitArithmetic, emitBase } from './arithmetic';
import { emitAtomic } from './atomics';
import type { Bails } from './bails';
import type { Gang } from './gang';
import { unrollingHints, vectorHints } from './hints';
import { ArrayAccess, type Streaming } from './memory';
import { chargePerRound } from './polls';
import { undefinedOf, zero, type Operand } from './writer';

/** Code dearer than this, in cycles, is skipped when no lane wants it. Cheaper code runs masked, with no branch. */
const WORTH_A_TEST = 24;
/** In statements. So many cost more than that, unless they are uniform. */
const LOOK_AHEAD = 128;

interface OpenBlock {
  readonly end: string;
  readonly results: readonly Operand[];
  /** The lanes that have arrived. Only a block that leaks has it: any other ends with the lanes that entered it. */
  readonly arrived: Operand | undefined;
  mayBeEmpty: boolean;
}

export class BodyEmitter {
  private readonly blocks = new Map<Block, OpenBlock>();

  constructor(
    private readonly gang: Gang,
    private readonly kernel: Kernel,
    private readonly bails: Bails | undefined,
    private readonly streaming: Streaming | undefined,
  ) {}

  emit(): void {
    this.statements([...this.kernel.prelude, this.kernel.root]);
  }

  private statements(given: readonly Statement[]): void {
    const { gang } = this;
    const body = gang.width > 1 ? interleaved(given, gang.runs) : given;
    body.forEach((statement, k) => {
      const wasEmpty = gang.mayBeEmpty && body[k - 1]?.kind === 'value';
      if (gang.mayBeEmpty && !wasEmpty && this.isWorthSkipping(body.slice(k))) gang.ensureActive();
      switch (statement.kind) {
        case 'value':
          return gang.define(statement, this.value(statement), emitBase(gang, statement));
        case 'store': {
          const access = new ArrayAccess(gang, statement.array);
          if (statement.undoable) this.bails!.logOldValue(access, statement);
          return access.store(statement, this.streaming);
        }
        case 'break':
          return this.leave(statement.target, statement);
        case 'bail':
          return this.bail(statement);
        case 'block':
          return this.block(statement);
        case 'loop':
          return this.loop(statement);
      }
    });
  }

  /** Looks as far as the next loop, which always tests. */
  private isWorthSkipping(rest: readonly Statement[]): boolean {
    const ahead = rest.slice(0, LOOK_AHEAD);
    const end = ahead.findIndex((statement) => collect([statement], 'loop').length > 0);
    return costOf(end < 0 ? ahead : ahead.slice(0, end), this.gang, { masked: true }) > WORTH_A_TEST;
  }

  private value(value: Value): Operand {
    if (value.op === 'load') return new ArrayAccess(this.gang, arrayOf(value)).load(value);
    if (value.op === 'atomic') return emitAtomic(this.gang, value);
    if (value.op === 'pollDue') return this.bails!.pollDue(value);
    if (value.op === 'overtaken' || value.op === 'holdsUp' || value.op === 'undoFull') return this.bails![value.op]();
    return emitArithmetic(this.gang, value);
  }

  private block(block: Block): void {
    const { gang } = this;
    const { writer, lanes } = gang;
    const { mask, mayBeEmpty } = gang;
    const diverges = lanes.diverges(block);
    const open: OpenBlock = {
      end: writer.label('join'),
      results: block.results.map((result) => writer.variable(gang.typeOf(result), undefinedOf(gang.typeOf(result)))),
      arrived: lanes.leaks(block) ? writer.variable(gang.maskType, zero(gang.maskType)) : undefined,
      mayBeEmpty: diverges,
    };
    this.blocks.set(block, open);
    if (diverges) gang.joins.push(open.end);
    this.statements(block.body);
    if (diverges) gang.joins.pop();

    writer.place(open.end);
    block.results.forEach((result, k) => gang.define(result, writer.load(open.results[k])));
    gang.mask = open.arrived ? writer.load(open.arrived) : mask;
    gang.mayBeEmpty = open.arrived ? open.mayBeEmpty : mayBeEmpty;
  }

  /** Records that some lanes have reached the end of a block. Nothing for `leaving` means all of them. */
  private arrive(block: Block, values: readonly Value[], leaving: Operand | undefined): void {
    const { gang } = this;
    const { writer, lanes } = gang;
    const open = this.blocks.get(block)!;
    // The lanes that go on write their own results later, so these need not wait for the test.
    const blends = lanes.diverges(block) && gang.mask;
    values.forEach((value, k) => {
      const operand = gang.as(value, lanes.shapeOf(block.results[k]));
      writer.store(blends ? writer.select(blends, operand, writer.load(open.results[k])) : operand, open.results[k]);
    });
    if (open.arrived) writer.store(writer.binary('or', writer.load(open.arrived), gang.orAllOn(leaving)), open.arrived);
    open.mayBeEmpty ||= gang.mayBeEmpty;
  }

  private leave(target: Block, statement: Break | Bail, onLeaving?: (lanes: Operand | undefined) => void): void {
    const { gang } = this;
    const { writer, lanes } = gang;
    const { condition } = statement;
    const values = statement.kind === 'break' ? statement.values : [];
    if (lanes.shapeOf(condition) !== 0) {
      const test = gang.vector(condition);
      const leaving = gang.within(test);
      if (onLeaving) writer.when(gang.any(leaving), () => onLeaving(leaving));
      this.arrive(target, values, leaving);
      gang.mask = gang.within(writer.binary('xor', test, 1));
      gang.mayBeEmpty = true;
      return;
    }
    if (onLeaving || !isTrue(condition)) gang.ensureActive();
    const allLeave = (): void => {
      onLeaving?.(gang.mask);
      this.arrive(target, values, gang.mask);
      writer.jump(lanes.diverges(target) ? gang.joins.at(-1)! : this.blocks.get(target)!.end);
    };
    if (isTrue(condition)) allLeave();
    else writer.when(gang.own(condition), allLeave, { joins: false });
  }

  private bail(bail: Bail): void {
    this.leave(this.kernel.root, bail, (lanes) => this.bails!.handOver(lanes, bail.cause));
  }

  /** Lanes that have left go on computing, unseen: their results were kept when they left. */
  private loop(loop: Loop): void {
    const { gang } = this;
    const { writer, lanes } = gang;
    gang.ensureActive();
    const shaped = (values: readonly Value[]): Operand[] =>
      values.map((value, k) => gang.as(value, lanes.shapeOf(loop.carried[k])));
    const variables = shaped(loop.initial).map((initial) => writer.variable(initial.type, initial));
    const running = lanes.leaks(loop) ? writer.variable(gang.maskType, gang.orAllOn(gang.mask)) : undefined;
    // A poll goes round an outer loop, which leaves the inner one free of calls.
    const [polled, head] = [writer.label('polled'), writer.label('loop')];
    for (const label of [polled, head]) {
      writer.jump(label);
      writer.place(label);
    }
    loop.carried.forEach((carried, k) => gang.define(carried, writer.load(variables[k])));
    if (running) gang.mask = writer.load(running);

    const { polls } = gang.around;
    const work = chargePerRound(loop, gang.target);
    const exit = work !== undefined && gang.width === 1 ? onlyExitOf(loop) : undefined;
    if (exit) {
      // The vectoriser wants one way out, so the poll takes the loop's own, and then starts the round again.
      const at = loop.body.indexOf(exit);
      this.statements(loop.body.slice(0, at));
      const leaveOrPoll = (): void => {
        this.leave(exit.target, exit);
        polls.poll();
        writer.jump(polled);
      };
      writer.when(writer.binary('or', gang.own(exit.condition), polls.isSpent()), leaveOrPoll, { joins: false });
      this.statements(loop.body.slice(at + 1));
    } else this.statements(loop.body);
    if (!fallsThrough(loop.body)) return;
    gang.ensureActive();
    shaped(loop.next).forEach((next, k) => writer.store(next, variables[k]));
    if (running) writer.store(gang.mask!, running);
    const hints = writer.loopHints([
      ...unrollingHints(loop, gang),
      ...vectorHints(loop.body, gang.around.aliases, loop),
    ]);
    if (work !== undefined) polls.spend(work);
    if (work === undefined || exit) return writer.jump(head, hints);
    writer.jumpIf(polls.isSpent(), false, head, hints);
    polls.poll();
    writer.jump(polled);
  }
}

/** A loop's one exit, if it starts with that, and has no loop inside. */
function onlyExitOf(loop: Loop): Break | undefined {
  const exit = leadingExitOf(loop);
  if (!exit || isTrue(exit.condition)) return undefined;
  const rest = loop.body.slice(loop.body.indexOf(exit) + 1);
  return escapes(rest) || collect(rest, 'loop').length > 0 ? undefined : exit;
}

function fallsThrough(body: readonly Statement[]): boolean {
  const last = body.at(-1);
  return last?.kind === 'break' || last?.kind === 'bail' ? !isTrue(last.condition) : last?.kind !== 'loop';
}
