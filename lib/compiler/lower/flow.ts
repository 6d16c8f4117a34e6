/** Turns assignments and jumps into SSA: it follows what each variable holds, and merges where control does. */
import { Builder } from '../ir/builder';
import { breaksTo, type Block, type Break, type Value } from '../ir/ir';
import { Unsupported, type Place } from '../obstacle';
import { isNullish, isScalar, Layout, NEVER, type JsValue, type Simple } from './values';

/** One instance of a variable. */
export interface Cell {
  /** The same for all instances of one declaration. */
  readonly declaration: object;
  /** A closure may use it after its scope has ended. */
  readonly outlivesScope: boolean;
}

type State = Map<Cell, JsValue>;

/** More kinds than this in one variable of a loop means that it makes a new function each time round. */
const MOST_CARRIED_KINDS = 12;

export class Flow {
  readonly builder = new Builder();
  /** How many `try` blocks enclose the code being lowered. */
  catchers = 0;
  private state: State = new Map();
  private readonly departures = new Map<Break, { state: State; value: JsValue }>();
  /** What each loop was found to change, so that nested loops are not tried an exponential number of times. */
  private readonly changedBy = new Map<object, Set<object>>();

  read(cell: Cell): JsValue {
    return this.state.get(cell) ?? NEVER;
  }

  write(cell: Cell, value: JsValue): void {
    this.state.set(cell, value);
  }

  /** V8 would throw here. */
  throw(place: Place, condition?: Value, reads: Value[] = []): JsValue {
    this.builder.bail(this.catchers > 0 ? 'opaque' : 'throw', condition, reads, place);
    return NEVER;
  }

  jump(target: Block, condition?: Value, value = NEVER): void {
    const jump = this.builder.break(target, condition);
    if (jump) this.departures.set(jump, { state: new Map(this.state), value });
  }

  /** Gives the value that `fill` returns, or that a jump to the block carries. */
  block(fill: (block: Block) => JsValue | void): JsValue {
    const { builder } = this;
    if (!builder.reachable) return NEVER;
    const outer = new Set(this.state.keys());
    const block = builder.openBlock();
    this.jump(block, undefined, fill(block) ?? NEVER);

    const jumps = breaksTo(block);
    const departures = jumps.map((jump) => this.departures.get(jump)!);
    const cells = [...new Set(departures.flatMap(({ state }) => [...state.keys()]))].filter(
      (cell) => outer.has(cell) || cell.outlivesScope,
    );
    const columns = [
      departures.map(({ value }) => value),
      ...cells.map((cell) => departures.map(({ state }) => state.get(cell) ?? NEVER)),
    ];
    const layouts = columns.map((column, k) => {
      const unchanged = k > 0 && column.every((value) => value === column[0]) && isOlder(column[0], block);
      if (unchanged) return undefined;
      const layout = new Layout();
      for (const value of column) layout.admit(value);
      jumps.forEach((jump, from) => jump.values.push(...layout.flatten(builder, column[from])));
      return layout;
    });

    const results = builder.closeBlock(block)?.slice();
    if (!results) return NEVER;
    const [value, ...held] = layouts.map((layout, k) => layout?.restore(builder, results) ?? columns[k][0]);
    this.state = new Map(cells.map((cell, k) => [cell, held[k]]));
    return value;
  }

  /** `jumpUnless` must jump to its block when the condition is false. */
  branch(jumpUnless: (otherwise: Block) => void, yes: () => JsValue | void, no: () => JsValue | void): JsValue {
    return this.block((end) => {
      this.block((otherwise) => {
        jumpUnless(otherwise);
        if (this.builder.reachable) this.jump(end, undefined, yes() ?? NEVER);
      });
      return this.builder.reachable ? no() : NEVER;
    });
  }

  when(condition: Value, yes: () => JsValue, no: () => JsValue): JsValue {
    return this.branch((otherwise) => this.jump(otherwise, this.builder.not(condition)), yes, no);
  }

  /** Lowers `use` once for each kind that the value may be. */
  split(value: JsValue, use: (simple: Simple) => JsValue): JsValue {
    if (value.length === 0 || !this.builder.reachable) return NEVER;
    // The kinds that tend to throw go first, which leaves the usual one outside any block.
    const throwsOften = (is: Simple): number => Number(isNullish(is) || is.kind === 'uninitialised');
    const rank = (is: Simple): number => (is.kind === 'bigint' ? -1 : throwsOften(is));
    const [first, ...rest] = [...value].sort((a, b) => rank(b.is) - rank(a.is));
    if (rest.length === 0) return use(first.is);
    return this.when(
      first.when,
      () => use(first.is),
      () => this.split(rest, use),
    );
  }

  /** Repeats `body` until it jumps out. It is lowered afresh until the variables' kinds settle. */
  loop(node: object, body: () => void): void {
    const { builder } = this;
    if (!builder.reachable) return;
    const entry = this.state;
    const changed = this.changedBy.get(node) ?? new Set();
    this.changedBy.set(node, changed);
    const carried = new Map<Cell, Layout>();
    const carry = (cell: Cell): Layout => {
      if (!carried.has(cell)) carried.set(cell, new Layout()).get(cell)!.admit(entry.get(cell)!);
      changed.add(cell.declaration);
      return carried.get(cell)!;
    };
    for (const cell of entry.keys()) if (changed.has(cell.declaration)) carry(cell);
    const flatten = (state: State): Value[] =>
      [...carried].flatMap(([cell, layout]) => layout.flatten(builder, state.get(cell)!));

    for (;;) {
      const loop = builder.openLoop(flatten(entry));
      const head = new Map(entry);
      const values = loop.carried.slice();
      for (const [cell, layout] of carried) head.set(cell, layout.restore(builder, values));
      this.state = new Map(head);
      body();

      let settled = true;
      for (const [cell, before] of builder.reachable ? head : []) {
        const after = this.read(cell);
        if (after === before) continue;
        const known = carried.has(cell);
        if (carry(cell).admit(after) || !known) settled = false;
        if (carried.get(cell)!.size > MOST_CARRIED_KINDS) {
          throw new Unsupported('a loop keeps a function that it makes', 'define the function before the loop');
        }
      }
      if (settled) return builder.closeLoop(loop, builder.reachable ? flatten(this.state) : []);
      builder.discard();
    }
  }
}

function isOlder(value: JsValue, block: Block): boolean {
  const visible = ({ invariant, id }: Value): boolean => invariant || id < block.id;
  return value.every(({ when, is }) => visible(when) && (!isScalar(is) || visible(is.value)));
}
