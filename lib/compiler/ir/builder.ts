/**
 * Makes IR in program order. It folds constants, shares equal values, lifts invariant values to the prelude, drops
 * unreachable code and dissolves blocks that need no merge, so every pass that rebuilds a kernel also tidies it.
 */
import { tooLarge, type Obstacle, type Place } from '../obstacle';
import {
  breaksTo,
  collect,
  constantOf,
  isInteger,
  isTrue,
  type BailCause,
  type Block,
  type Break,
  type Constant,
  type Detail,
  type Kernel,
  type Loop,
  type Op,
  type Statement,
  type Store,
  type Type,
  type Value,
} from './ir';
import { simplify } from './simplify';

/** Bounds the time that a kernel can take to compile. */
const MOST_VALUES = 50_000;
const NO_DETAIL: Detail = {};

interface Region {
  readonly statements: Statement[];
  readonly shared: Map<string, Value>;
}

export class Builder {
  /** False after a statement that control cannot pass. */
  reachable = true;
  private count = 0;
  /** Two loads are the same only if no store can come between them. */
  private memoryEpoch = 0;
  private readonly items: Value[] = [];
  private readonly prelude: Value[] = [];
  private readonly invariants = new Map<string, Value>();
  private readonly regions: Region[] = [];
  readonly root = this.openBlock();

  finish(): Kernel {
    this.break(this.root);
    this.root.body = this.regions.pop()!.statements;
    return { items: this.items, prelude: this.prelude, root: this.root };
  }

  constant(constant: Constant, type: Type = typeOfConstant(constant)): Value {
    const held = isInteger(type) ? BigInt(constant) : constant;
    return this.leaf('constant', type, Object.is(held, -0) ? '-0' : String(held), { constant: held });
  }

  unset(type: Type): Value {
    return this.leaf('unset', type, '', NO_DETAIL);
  }

  input(slot: number, type: Type = 'number', detail?: Detail): Value {
    return this.leaf('input', type, slot, { ...detail, slot });
  }

  item(dimension: number, type: Type = 'number'): Value {
    return (this.items[dimension] = this.leaf('item', type, dimension, { dimension }));
  }

  value(op: Op, type: Type, args: readonly Value[], detail: Detail = NO_DETAIL): Value {
    const simpler = simplify(this, op, type, args, detail);
    if (simpler) return simpler;
    if (op === 'atomic') this.memoryEpoch++;
    if (op === 'atomic' || op === 'call' || args.length === 0)
      return this.append(this.make(op, type, args, detail, false));

    const memory = detail.array && `${detail.array.addressSlot} ${detail.isUnwritten ?? this.memoryEpoch}`;
    // What else is known of a load holds wherever an earlier one can be seen.
    const key = `${op} ${type} ${args.map((arg) => arg.id).join()} ${detail.bits} ${detail.exact} ${detail.isShort} ${detail.onBytes} ${memory}`;
    const known = this.invariants.get(key) ?? this.regions.findLast(({ shared }) => shared.has(key))?.shared.get(key);
    if (known) return known;

    // A load or an integer division may rely on a test before it, so it stays where it is.
    const traps =
      op === 'load' || op === 'quot' || op === 'productRem' || (op === 'rem' && (type === 'bigint' || isInteger(type)));
    const made = this.make(op, type, args, detail, !traps && args.every((arg) => arg.invariant));
    if (made.invariant) {
      this.prelude.push(made);
      this.invariants.set(key, made);
    } else if (this.reachable) {
      this.append(made);
      this.region.shared.set(key, made);
    }
    return made;
  }

  unary(op: Op, a: Value): Value {
    return this.value(op, a.type, [a]);
  }

  binary(op: Op, a: Value, b: Value): Value {
    return this.value(op, a.type, [a, b]);
  }

  compare(op: 'lt' | 'le' | 'eq', a: Value, b: Value): Value {
    return this.value(op, 'bool', [a, b]);
  }

  not(a: Value): Value {
    return this.unary('not', a);
  }

  and(a: Value, b: Value): Value {
    return this.binary('and', a, b);
  }

  or(a: Value, b: Value): Value {
    return this.binary('or', a, b);
  }

  select(condition: Value, yes: Value, no: Value): Value {
    return this.value('select', yes.type, [condition, yes, no]);
  }

  store(store: Omit<Store, 'kind'>): void {
    this.memoryEpoch++;
    if (constantOf(store.guard) !== false) this.append({ ...store, kind: 'store' });
  }

  /** Returns the statement, if it can be taken, so that the caller can fill in its values before the block closes. */
  break(target: Block, condition = this.constant(true), values: Value[] = []): Break | undefined {
    if (!this.reachable || constantOf(condition) === false) return undefined;
    const jump = this.append<Break>({ kind: 'break', target, condition, values });
    this.reachable = !isTrue(condition);
    return jump;
  }

  bail(cause: BailCause, condition = this.constant(true), reads: Value[] = [], reason?: Place | Obstacle): void {
    if (!this.reachable || constantOf(condition) === false) return;
    // What follows a guess stands for what V8 will do, so the analyses must still see it.
    if (cause === 'guess' && isTrue(condition)) condition = this.value('always', 'bool', []);
    this.append({ kind: 'bail', cause, condition, reads, reason });
    this.reachable = !isTrue(condition);
  }

  isLast(statement: Statement): boolean {
    return this.region.statements.at(-1) === statement;
  }

  /** Has `fill` make its values just before a break of the innermost open block, where all that it carries is visible. */
  before(jump: Break, fill: () => void): void {
    const { reachable } = this;
    const outer = this.regions.splice(0);
    const made = this.open();
    this.reachable = true;
    try {
      fill();
    } finally {
      this.regions.splice(0, 1, ...outer);
      this.reachable = reachable;
    }
    if (made.length === 0) return;
    const holders = [...collect(jump.target.body, 'block'), ...collect(jump.target.body, 'loop'), jump.target];
    const { body } = holders.find((holder) => holder.body.includes(jump))!;
    body.splice(body.indexOf(jump), 0, ...made);
  }

  openBlock(): Block {
    return { kind: 'block', id: this.newId(), results: [], body: this.open() };
  }

  /** Ends a block whose end is unreachable, and gives its results, or nothing if no break leaves it. */
  closeBlock(block: Block): Value[] | undefined {
    const region = this.regions.pop()!;
    const breaks = breaksTo(block);
    const { body } = block;
    const last = body.at(-1);
    const [first] = breaks;

    if (breaks.length === 0) {
      this.splice(region);
      return undefined;
    }
    this.reachable = true;
    if (breaks.length === 1 && first === last) {
      body.pop();
      this.splice(region);
      return first.values;
    }
    if (breaks.length === 1 && first === body.at(-2) && (last?.kind === 'break' || last?.kind === 'bail')) {
      // "Skip the jump if c" is "jump unless c".
      body.length -= 2;
      this.splice(region);
      last.condition = this.not(first.condition);
      this.append(last);
      return first.values;
    }

    const merged: number[] = [];
    const twins = new Map<string, Value>();
    const results = first.values.map(({ type }, k) => {
      const column = breaks.map((jump) => jump.values[k].id).join();
      if (twins.has(column)) return twins.get(column)!;
      const choices = new Set(breaks.map((jump) => jump.values[k]).filter((value) => value.op !== 'unset'));
      const [only = this.unset(type)] = choices;
      if (choices.size <= 1 && (only.invariant || only.op === 'item' || only.id < block.id)) return only;
      merged.push(k);
      return twins.set(column, this.make('result', type, [], NO_DETAIL, false)).get(column)!;
    });
    block.results = merged.map((k) => results[k]);
    for (const jump of breaks) jump.values = merged.map((k) => jump.values[k]);
    this.liftLeadingValues(region);
    this.append(block);
    return results;
  }

  /** Builds a block that ends by giving `fill`'s values. */
  block(fill: (block: Block) => Value[]): Value[] | undefined {
    const block = this.openBlock();
    const values = fill(block);
    this.break(block, undefined, values);
    return this.closeBlock(block);
  }

  openLoop(initial: Value[], rounds = Infinity): Loop {
    const id = this.newId();
    this.memoryEpoch++;
    const carried = initial.map(({ type }) => this.make('carried', type, [], NO_DETAIL, false));
    return { kind: 'loop', id, carried, initial, next: [], body: this.open(), rounds };
  }

  /** Nothing follows a loop: only a break leaves it. */
  closeLoop(loop: Loop, next: Value[]): void {
    this.regions.pop();
    loop.next = this.reachable ? next : loop.carried.map(({ type }) => this.unset(type));
    this.region.statements.push(loop);
    this.reachable = false;
  }

  /** Forgets the innermost open block or loop, and all that is in it. */
  discard(): void {
    this.regions.pop();
    this.reachable = true;
  }

  /** Runs `attempt`. If it throws, the blocks and loops that it left open are forgotten. */
  guarded<T>(attempt: () => T): T {
    const depth = this.regions.length;
    try {
      return attempt();
    } catch (error) {
      while (this.regions.length > depth) this.discard();
      throw error;
    }
  }

  private get region(): Region {
    return this.regions[this.regions.length - 1];
  }

  private open(): Statement[] {
    this.regions.push({ statements: [], shared: new Map() });
    return this.region.statements;
  }

  private splice({ statements, shared }: Region): void {
    for (const statement of statements) this.region.statements.push(statement);
    for (const [key, value] of shared) this.region.shared.set(key, value);
  }

  /** What a block computes before it can be left goes before the block, where later code can share it. */
  private liftLeadingValues({ statements, shared }: Region): void {
    const leading = statements.splice(
      0,
      statements.findIndex(({ kind }) => kind !== 'value'),
    );
    const lifted = new Set(leading);
    this.splice({ statements: leading, shared: new Map([...shared].filter(([, value]) => lifted.has(value))) });
  }

  private append<S extends Statement>(statement: S): S {
    if (this.reachable) this.region.statements.push(statement);
    return statement;
  }

  newId(): number {
    if (this.count > MOST_VALUES) throw tooLarge(`has over ${MOST_VALUES} operations once its helpers are inlined`);
    return this.count++;
  }

  private make(op: Op, type: Type, args: readonly Value[], detail: Detail, invariant: boolean): Value {
    return { kind: 'value', id: this.newId(), op, type, args, detail, invariant };
  }

  private leaf(op: Op, type: Type, name: string | number, detail: Detail): Value {
    const key = `${op} ${type} ${name}`;
    let value = this.invariants.get(key);
    if (!value) this.invariants.set(key, (value = this.make(op, type, [], detail, op !== 'item')));
    return value;
  }
}

function typeOfConstant(constant: Constant): Type {
  return typeof constant === 'boolean' ? 'bool' : typeof constant === 'bigint' ? 'bigint' : 'number';
}
