/**
 * Has one body run several rows in step, where they all load the same vectors in a loop, as the rows of a matrix
 * product do. Each row gets an index of its own, before the innermost one.
 *
 * Where a chunk or a band has too few rows left, the last is given several times. That is harmless: every row makes a load before any
 * makes the store that follows it, so the twins see and write the same values.
 */
import { accessesIn, arrayOf, collect, indexOf, sizeOf, type Kernel, type Statement, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { upTo } from '../up-to';
import { inferLanes, type Lanes } from './lanes';

export const JAMMED_ROWS = 4;
const MOST_STATEMENTS = 100;
/** More values than this for each row would not stay in registers. */
const MOST_CARRIED = 2;

const ROWS = upTo(JAMMED_ROWS);

class Jammer extends Rewriter {
  private readonly copiesByRow = ROWS.map(() => new Map<Value, Value>());
  private row = 0;

  constructor(private readonly acrossRows: Lanes) {
    super();
  }

  protected override copyOf(value: Value): Value {
    return this.copiesByRow[this.row].get(value) ?? this.leaf(value);
  }

  protected override leaf(value: Value): Value {
    if (value.op !== 'item') return super.leaf(value);
    if (value.detail.dimension === 1) return this.builder.item(JAMMED_ROWS, value.type);
    return ROWS.map((row) => this.builder.item(row, value.type))[this.row];
  }

  protected override statements(body: readonly Statement[]): void {
    const { builder } = this;
    for (const statement of body) {
      if (statement.kind === 'value') {
        this.inRows(ROWS, (row) => this.copiesByRow[row].set(statement, this.value(statement)));
      } else if (statement.kind === 'store') {
        this.inRows(ROWS, () => this.store(statement));
      } else if (statement.kind === 'break') {
        const { target, values } = statement;
        builder.break(this.blocks.get(target)!, this.condition(statement), this.spread(values, target.results));
      } else super.statements([statement]);
      if (!builder.reachable) return;
    }
  }

  protected override flowing(values: readonly Value[], { carried }: { carried: readonly Value[] }): Value[] {
    return this.spread(values, carried);
  }

  protected override bind(originals: readonly Value[], copies: readonly Value[]): void {
    const left = [...copies];
    for (const original of copies.length > 0 ? originals : []) {
      const own = left.splice(0, this.rowsOf(original).length);
      for (const row of ROWS) this.copiesByRow[row].set(original, own[row] ?? own[0]);
    }
  }

  /** The copies that flow into these results or carried values. */
  private spread(values: readonly Value[], into: readonly Value[]): Value[] {
    return values.flatMap((value, k) => this.inRows(this.rowsOf(into[k]), () => this.copyOf(value)));
  }

  private rowsOf(value: Value): readonly number[] {
    return this.acrossRows.shapeOf(value) === 0 ? [0] : ROWS;
  }

  private inRows<T>(rows: readonly number[], copy: (row: number) => T): T[] {
    const made = rows.map((row) => copy((this.row = row)));
    this.row = 0;
    return made;
  }
}

/** For a kernel of two dimensions, with no bails, whose items may run in any order. Nothing, if it would not gain. */
export function jamRows(kernel: Kernel): Kernel | undefined {
  const { body } = kernel.root;
  if (sizeOf(body) > MOST_STATEMENTS) return undefined;
  const [acrossRows, alongRow] = kernel.items.map((item) => inferLanes(kernel, item));
  const differs = (value: Value): boolean => acrossRows.shapeOf(value) !== 0;
  const loops = collect(body, 'loop');
  const isShared = (index: Value): boolean => !differs(index) && alongRow.shapeOf(index) !== 0;
  const suits =
    loops.some((loop) => accessesIn(loop.body).map(indexOf).some(isShared)) &&
    loops.every(({ carried }) => carried.filter(differs).length <= MOST_CARRIED) &&
    !collect(body, 'break').some(({ condition }) => differs(condition)) &&
    !collect(body, 'value').some(({ op }) => op === 'atomic' || op === 'position') &&
    !accessesIn(body).some((access) => arrayOf(access).scope);
  return suits ? new Jammer(acrossRows).rewrite(kernel) : undefined;
}
