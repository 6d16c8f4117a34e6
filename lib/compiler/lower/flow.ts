/** Turns assignments and jumps into SSA: it follows what each cell holds, and merges where control does. */
import { Builder } from '../ir/builder';
import { breaksTo, constantOf, isTrue, type Block, type Break, type Value } from '../ir/ir';
import { Unsupported, type Obstacle, type Place } from '../obstacle';
import type { Storage } from '../transfers';
import { assertSettled } from './findings';
import { Heap, Layout, type Merging, type State } from './layout';
import {
  ABSENT,
  isNullish,
  NEVER,
  numberIn,
  only,
  partsOf,
  scalar,
  type Cell,
  type JsValue,
  type Simple,
} from './values';

/** More kinds than this in one variable of a loop means that it makes a new function each time round. */
const MOST_CARRIED_KINDS = 16;

/** A `catch`, which is the end of a block, or a `finally`, which is lowered afresh on each way out. */
export type Handler = { readonly block: Block } | { readonly finalise: () => void };

const CAUGHT: Simple = {
  kind: 'unknown',
  obstacle: { cause: 'is an error that V8 itself makes', remedy: 'test for the fault before it happens' },
};

/** A loop carries a value that has no fixed layout from one round to the next. */
export class Keeps extends Unsupported {
  constructor() {
    super('a loop keeps a function or a long array that it makes', 'make it before the loop');
  }
}

export class Flow {
  readonly builder = new Builder();
  /** Outermost first. They follow calls, as exceptions do. */
  handlers: readonly Handler[] = [];
  /** How many branches that may go either way enclose the code being lowered. */
  doubts = 0;
  private clock = 0;
  private state: State = new Map();
  private readonly departures = new Map<Break, { state: State; value: JsValue }>();
  /** What each loop was found to change, so that nested loops are not tried an exponential number of times. */
  private readonly changedBy = new Map<object, Set<object>>();
  private lastObstacle: Unsupported | undefined;

  now(): number {
    return ++this.clock;
  }

  cell(value: JsValue, declaration: object = {}, outlivesScope = false): Cell {
    const cell = { born: this.now(), declaration, outlivesScope };
    this.write(cell, value);
    return cell;
  }

  read(cell: Cell): JsValue {
    return this.state.get(cell) ?? only(this.builder, ABSENT);
  }

  write(cell: Cell, value: JsValue): void {
    this.state.set(cell, value);
  }

  snapshot(): State {
    return new Map(this.state);
  }

  restore(state: State): void {
    this.state = new Map(state);
  }

  /** JavaScript would throw here. `reads` are what the error is made from, and `thrown` is what a `catch` gets. */
  throw(place: Place, condition = this.builder.constant(true), reads: Value[] = [], thrown?: JsValue): JsValue {
    const { builder, handlers } = this;
    if (handlers.length === 0) {
      builder.bail('throw', condition, reads, place);
    } else if (constantOf(condition) !== false) {
      this.block((skip) => {
        this.jump(skip, builder.not(condition));
        const depth = handlers.findLastIndex((handler) => 'block' in handler);
        this.unwind(depth + 1);
        if (depth < 0) builder.bail('throw', undefined, reads, place);
        else this.jump((handlers[depth] as { block: Block }).block, undefined, thrown ?? only(builder, CAUGHT));
      });
    }
    return NEVER;
  }

  /** Runs the `finally` blocks on the way out to a depth of handlers. */
  unwind(depth: number): void {
    const { handlers } = this;
    for (let k = handlers.length - 1; k >= depth && this.builder.reachable; k--) {
      const handler = handlers[k];
      if ('finalise' in handler) this.withHandlers(handlers.slice(0, k), handler.finalise);
    }
  }

  withHandlers<T>(handlers: readonly Handler[], lower: () => T): T {
    const outer = this.handlers;
    this.handlers = handlers;
    try {
      return lower();
    } finally {
      this.handlers = outer;
    }
  }

  /** Leaves the item to V8, which may then do anything. If that is sure to happen, it is an obstacle. */
  leave(condition: Value, obstacle: Obstacle): void {
    if (isTrue(condition) && this.builder.reachable) throw Unsupported.from(obstacle);
    this.builder.bail('opaque', condition, [], obstacle);
  }

  /** Leaves the item to V8, which will go on just as the code after this does. */
  guess(fails: Value, reads: Value[] = []): void {
    this.builder.bail('guess', fails, reads);
  }

  /** Lowers code that may never run. If it cannot be compiled, an item that reaches it is left to V8. */
  perhaps(lower: () => JsValue | void): JsValue {
    if (!this.builder.reachable) return NEVER;
    this.doubts++;
    try {
      return this.builder.guarded(lower) ?? NEVER;
    } catch (error) {
      if (!(error instanceof Unsupported) || error.isLimit) throw error;
      this.lastObstacle = error;
      this.builder.bail('opaque', undefined, [], error.obstacle);
      return NEVER;
    } finally {
      this.doubts--;
    }
  }

  /** Returns whether the jump can be taken. */
  jump(target: Block, condition?: Value, value = NEVER): boolean {
    const jump = this.builder.break(target, condition);
    if (jump) this.departures.set(jump, { state: new Map(this.state), value });
    return jump !== undefined;
  }

  /** Gives the value that `fill` returns, or that a jump to the block carries. */
  block(fill: (block: Block) => JsValue | void): JsValue {
    const { builder } = this;
    if (!builder.reachable) return NEVER;
    const since = this.now();
    const block = builder.openBlock();
    this.jump(block, undefined, fill(block) ?? NEVER);

    const jumps = breaksTo(block);
    const departures = jumps.map((jump) => this.departures.get(jump)!);
    if (jumps.length === 1 && builder.isLast(jumps[0])) {
      // The block dissolves, and all that it made stays in sight.
      builder.closeBlock(block);
      this.state = this.withoutDead(departures[0].state, since, departures[0].value);
      return departures[0].value;
    }

    const cells = new Set(departures.flatMap(({ state }) => [...state.keys()].filter(({ born }) => born < since)));
    const heaps = departures.map(({ state, value }) => this.heapOf(state, since, value));
    const pinned = new Set(heaps.flatMap((heap) => heap.shared));
    const merging: Merging = {
      byValue: (object, heap) => heap.isFresh(object) && !pinned.has(object),
      isCopy: () => false,
    };
    const owned = new Set([
      ...heaps.flatMap((heap) => [...heap.closedOver]),
      ...[...pinned].flatMap((object) => [...object.cells.values()]),
    ]);
    for (const cell of owned) cells.add(cell);

    const columns = [
      departures.map(({ value }) => value),
      ...[...cells].map((cell) =>
        heaps.map((heap) => (owned.has(cell) && !heap.reaches(cell) ? NEVER : heap.read(cell))),
      ),
    ];
    const layouts = columns.map((column, k) => {
      if (k > 0 && column.every((value) => value === column[0]) && isOlder(column[0], block, since)) return undefined;
      const layout = new Layout(merging);
      column.forEach((value, from) => layout.admit(value, heaps[from]));
      return layout;
    });
    jumps.forEach((jump, from) =>
      builder.before(jump, () => {
        jump.values = layouts.flatMap((layout, k) => layout?.flatten(builder, columns[k][from], heaps[from]) ?? []);
      }),
    );

    const results = builder.closeBlock(block)?.slice();
    if (!results) return NEVER;
    const state: State = new Map();
    const born = this.now();
    const [value, ...held] = layouts.map(
      (layout, k) => layout?.restore(builder, results, state, born) ?? columns[k][0],
    );
    [...cells].forEach((cell, k) => state.set(cell, held[k]));
    this.state = state;
    return value;
  }

  /** `jumpUnless` must jump to its block when the condition is false. */
  branch(jumpUnless: (otherwise: Block) => void, yes: () => JsValue | void, no: () => JsValue | void): JsValue {
    const { builder } = this;
    return this.block((end) => {
      let isDoubtful = false;
      const arm = (lower: () => JsValue | void): JsValue => (isDoubtful ? this.perhaps(lower) : (lower() ?? NEVER));
      this.block((otherwise) => {
        jumpUnless(otherwise);
        isDoubtful = builder.reachable && breaksTo(otherwise).length > 0;
        if (builder.reachable) this.jump(end, undefined, arm(yes));
      });
      return builder.reachable ? arm(no) : NEVER;
    });
  }

  when(condition: Value, yes: () => JsValue | void, no: () => JsValue | void = () => NEVER): JsValue {
    if (condition.op === 'constant' || !this.builder.reachable) return (isTrue(condition) ? yes() : no()) ?? NEVER;
    return this.branch((otherwise) => this.jump(otherwise, this.builder.not(condition)), yes, no);
  }

  /** Lowers `use` once for each kind that the value may be. */
  split(value: JsValue, use: (simple: Simple) => JsValue | void): JsValue {
    if (value.length === 0 || !this.builder.reachable) return NEVER;
    // The kinds that tend to throw go first, which leaves the usual one outside any block.
    const rank = (is: Simple): number => (is.kind === 'bigint' ? -1 : Number(isNullish(is) || is.kind === 'absent'));
    const cases = [...value].sort((a, b) => rank(b.is) - rank(a.is));
    const from = (k: number): JsValue | void =>
      k === cases.length - 1
        ? use(cases[k].is)
        : this.when(
            cases[k].when,
            () => use(cases[k].is),
            () => from(k + 1),
          );
    const before = this.lastObstacle;
    const result = from(0) ?? NEVER;
    // No kind got through, so the obstacle is no rare case.
    if (!this.builder.reachable && this.lastObstacle !== before) throw this.lastObstacle;
    return result;
  }

  /** Repeats `body` until it jumps out. It is lowered afresh until the variables' kinds settle. It gives the
   * memory that it has set aside for arrays that last from round to round. */
  loop(node: object, body: (since: number) => ReadonlySet<Storage> | void): void {
    const { builder } = this;
    if (!builder.reachable) return;
    const since = this.now();
    const entry = this.heapOf(this.state, since);
    const changed = this.changedBy.get(node) ?? new Set();
    this.changedBy.set(node, changed);
    const merging: Merging = {
      byValue: (object, heap) => heap.isFresh(object),
      isCopy: (object, heap) => heap.shared.includes(object),
    };
    const carried = new Map<Cell, Layout>();
    const carry = (cell: Cell): Layout => {
      if (!carried.has(cell)) carried.set(cell, new Layout(merging)).get(cell)!.admit(entry.read(cell), entry);
      changed.add(cell.declaration);
      return carried.get(cell)!;
    };
    for (const cell of entry.state.keys()) if (changed.has(cell.declaration)) carry(cell);
    const flatten = (heap: Heap): Value[] =>
      [...carried].flatMap(([cell, layout]) => layout.flatten(builder, heap.read(cell), heap));

    for (;;) {
      const loop = builder.openLoop(flatten(entry));
      const head = new Map(entry.state);
      const [values, born] = [loop.carried.slice(), this.now()];
      for (const [cell, layout] of carried) head.set(cell, layout.restore(builder, values, head, born));
      this.state = new Map(head);
      const kept = body(since);
      if (!builder.reachable) return builder.closeLoop(loop, []);

      const end = this.heapOf(this.state, since);
      const memories = end.freshMemory.map((array) => array.kind === 'local' && array.memory!);
      const losesArray = memories.some((memory, k) => !memory || !kept?.has(memory) || memories.indexOf(memory) < k);
      let settled = true;
      for (const [cell, after] of this.state) {
        const known = carried.has(cell);
        if (cell.born > since || (!known && after === head.get(cell))) continue;
        if (carry(cell).admit(after, end) || !known) settled = false;
        assertSettled(carried.get(cell)!.samples);
        if (carried.get(cell)!.size > MOST_CARRIED_KINDS || losesArray) {
          throw new Keeps();
        }
      }
      if (settled) return builder.closeLoop(loop, flatten(end));
      builder.discard();
    }
  }

  /** Lowers `body` in a loop from 0 up to a count, which is read afresh each round. */
  count(limit: () => Value, body: (index: Value, exit: Block) => void, node: object = {}): void {
    const { builder } = this;
    const counter = this.cell(scalar(builder, builder.constant(0)), node);
    this.block((exit) =>
      this.loop(node, () => {
        const index = numberIn(this.read(counter), builder);
        this.jump(exit, builder.not(builder.compare('lt', index, limit())));
        if (builder.reachable) body(index, exit);
        this.write(counter, scalar(builder, builder.binary('add', index, builder.constant(1))));
      }),
    );
  }

  private heapOf(state: State, since: number, value = NEVER): Heap {
    const older = [...state].filter(([cell]) => cell.born < since).map(([, held]) => held);
    return new Heap(this.builder, state, since, [value, ...older]);
  }

  private withoutDead(state: State, since: number, value: JsValue): State {
    const heap = this.heapOf(state, since, value);
    return new Map([...state].filter(([cell]) => cell.born < since || heap.reaches(cell)));
  }
}

function isOlder(value: JsValue, block: Block, since: number): boolean {
  const isOld = (is: Simple): boolean => !('born' in is) || is.born < since;
  return value.every(({ is }) => isOld(is)) && partsOf(value).every(({ invariant, id }) => invariant || id < block.id);
}
