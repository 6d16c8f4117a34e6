import { Builder } from './builder';
import {
  isBefore,
  type Bail,
  type Block,
  type Break,
  type Kernel,
  type Loop,
  type Statement,
  type Store,
  type Value,
} from './ir';
import { pruneUnused } from './prune';

/** Copies a kernel through a fresh builder. A pass overrides the steps that it changes. */
export class Rewriter {
  protected readonly builder = new Builder();
  protected readonly copies = new Map<Value, Value>();
  protected readonly blocks = new Map<Block, Block>();

  rewrite(kernel: Kernel): Kernel {
    this.blocks.set(kernel.root, this.builder.root);
    this.statements(kernel.prelude);
    for (const item of kernel.items) this.copies.set(item, this.leaf(item));
    this.item(kernel);
    return pruneUnused(this.builder.finish());
  }

  protected item({ root }: Kernel): void {
    this.statements(root.body);
  }

  protected copyOf(value: Value): Value {
    return this.copies.get(value) ?? this.leaf(value);
  }

  protected leaf({ op, type, detail, id }: Value): Value {
    if (op === 'constant') return this.builder.constant(detail.constant!, type);
    if (op === 'unset') return this.builder.unset(type);
    if (op === 'input') return this.builder.input(detail.slot!, type, detail);
    if (op === 'item') return this.builder.item(detail.dimension!, type);
    throw new Error(`v${id} is used before it is defined`);
  }

  protected value(value: Value): Value {
    const args = value.args.map((arg) => this.copyOf(arg));
    return this.builder.value(value.op, value.type, args, value.detail);
  }

  /** The copy of a value that flows into a block's result or a loop's carried value. */
  protected incoming(value: Value, _into: Value): Value {
    return this.copyOf(value);
  }

  protected statements(body: readonly Statement[]): void {
    for (const statement of body) {
      if (!this.builder.reachable) return;
      if (statement.kind === 'value') this.copies.set(statement, this.value(statement));
      else if (statement.kind === 'store') this.store(statement);
      else if (statement.kind === 'break') this.break(statement);
      else if (statement.kind === 'bail') this.bail(statement);
      else if (statement.kind === 'block') this.block(statement);
      else this.loop(statement);
    }
  }

  protected store(store: Store): void {
    const values = store.values.map((value) => this.copyOf(value));
    this.builder.store({ ...store, index: this.copyOf(store.index), values, guard: this.copyOf(store.guard) });
  }

  protected condition({ condition }: Break | Bail): Value {
    return this.copyOf(condition);
  }

  protected break(jump: Break): void {
    const { target, values } = jump;
    const copies = values.map((value, k) => this.incoming(value, target.results[k]));
    this.builder.break(this.blocks.get(target)!, this.condition(jump), copies);
  }

  protected bail(bail: Bail): void {
    const copies = bail.reads.map((value) => this.copyOf(value));
    this.builder.bail(bail.cause, this.condition(bail), copies, bail.reason);
  }

  protected block(block: Block): void {
    const copy = this.builder.openBlock();
    this.blocks.set(block, copy);
    this.statements(block.body);
    this.bind(block.results, this.builder.closeBlock(copy) ?? []);
  }

  protected loop(loop: Loop): void {
    this.copyLoop(loop, this.flowing(loop.initial, loop), this.roundsOf(loop));
  }

  protected copyLoop(loop: Loop, initial: Value[], rounds: number): Loop {
    const copy = this.builder.openLoop(initial, rounds);
    this.bind(loop.carried, copy.carried);
    this.loopBody(loop);
    this.builder.closeLoop(copy, this.builder.reachable ? this.flowing(loop.next, loop) : []);
    return copy;
  }

  /** Copies a value of a loop here and now, with its operands, as far back as the loop's carried values. */
  protected copyAhead(value: Value, loop: Loop, done = new Set<Value>()): Value {
    if (!isBefore(value, loop) && value.op !== 'carried' && !done.has(value)) {
      done.add(value);
      for (const arg of value.args) this.copyAhead(arg, loop, done);
      this.copies.set(value, this.value(value));
    }
    return this.copyOf(value);
  }

  protected roundsOf(loop: Loop): number {
    return loop.rounds;
  }

  protected loopBody(loop: Loop): void {
    this.statements(loop.body);
  }

  protected flowing(values: readonly Value[], loop: Loop): Value[] {
    return values.map((value, k) => this.incoming(value, loop.carried[k]));
  }

  protected bind(originals: readonly Value[], copies: readonly Value[]): void {
    copies.forEach((copy, k) => this.copies.set(originals[k], copy));
  }
}
