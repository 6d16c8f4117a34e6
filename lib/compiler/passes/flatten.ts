/** Turns small branches that only compute into selects. These need no masks, and keep uniform values uniform. */
import { collect, escapes, walk, type Block, type Break, type Kernel, type Statement, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';

/** About what one mispredicted branch costs. */
const MOST_OPERATIONS = 12;
const DEAR_OR_UNSAFE = new Set(['load', 'call', 'atomic', 'div', 'sqrt', 'quot', 'rem', 'productRem']);

function onlyComputes(block: Block): boolean {
  let harmless = collect(block.body, 'value').length <= MOST_OPERATIONS;
  walk(block.body, (statement: Statement) => {
    if (statement.kind === 'value') harmless &&= !DEAR_OR_UNSAFE.has(statement.op);
    else harmless &&= statement.kind === 'block' || statement.kind === 'break';
  });
  return harmless && !escapes([block]);
}

class Flattener extends Rewriter {
  /** Within a block being flattened, the condition under which control would have come this far. */
  private reached: Value | undefined;
  private readonly arrivals = new Map<Block, { taken: Value; values: Value[] }[]>();

  protected override block(block: Block): void {
    const { builder } = this;
    const entered = this.reached;
    if (!entered && !onlyComputes(block)) return super.block(block);
    this.reached = entered ?? builder.constant(true);
    this.arrivals.set(block, []);
    this.statements(block.body);
    const arrivals = this.arrivals.get(block)!;
    const last = arrivals.at(-1)!;
    const results = block.results.map((_, k) =>
      arrivals
        .slice(0, -1)
        .reduceRight((rest, { taken, values }) => builder.select(taken, values[k], rest), last.values[k]),
    );
    this.bind(block.results, results);
    this.reached =
      entered && escapes([block]) ? arrivals.map(({ taken }) => taken).reduce((a, b) => builder.or(a, b)) : entered;
  }

  protected override break(jump: Break): void {
    const { builder, reached } = this;
    if (!reached) return super.break(jump);
    const condition = this.copyOf(jump.condition);
    const values = jump.values.map((value) => this.copyOf(value));
    this.arrivals.get(jump.target)!.push({ taken: builder.and(reached, condition), values });
    this.reached = builder.and(reached, builder.not(condition));
  }
}

export function flattenBranches(kernel: Kernel): Kernel {
  return new Flattener().rewrite(kernel);
}
