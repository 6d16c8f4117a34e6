import type { Access, Kernel, Store, Update, Value } from '../ir/ir';
import { unkept } from '../ir/prune';
import { Rewriter } from '../ir/rewriter';
import type { Memory } from '../world';
import type { Pick } from './chains';

/** What becomes of one access to a shared place. */
export type Remedy =
  | { readonly kind: 'copy'; readonly copy: Memory }
  | { readonly kind: 'last'; readonly copy: Memory; readonly stamps: Memory }
  | {
      readonly kind: 'pick';
      readonly copy: Memory;
      readonly stamps: Memory | undefined;
      readonly pick: Pick;
      readonly identity: number;
    }
  | { readonly kind: 'atomic'; readonly update: Update; readonly identity: number }
  | { readonly kind: 'term'; readonly terms: Memory; readonly identity: number }
  | { readonly kind: 'dropped' }
  | { readonly kind: 'idle' };

export class Privatiser extends Rewriter {
  constructor(private readonly remedies: ReadonlyMap<Access, Remedy>) {
    super();
  }

  /** An item that does not come to its store must still leave a term. */
  protected override item(kernel: Kernel): void {
    for (const [store, remedy] of this.remedies) {
      if (store.kind !== 'store' || remedy.kind !== 'term') continue;
      this.leaveTerm(remedy.terms, this.builder.constant(remedy.identity), this.builder.constant(true), store);
    }
    super.item(kernel);
  }

  protected override value(value: Value): Value {
    const { builder } = this;
    const remedy = this.remedies.get(value);
    if (!remedy) return super.value(value);
    if (remedy.kind === 'dropped') return super.value(unkept(value));
    if (remedy.kind === 'idle') return this.copyOf(value.args[1]);
    // From the identity, the chain gives what this item alone contributes.
    if ('identity' in remedy) return builder.constant(remedy.identity);
    const args = [this.indexIn(remedy.copy, value.args[0]), this.copyOf(value.args[1])];
    return builder.value('load', value.type, args, { ...value.detail, array: remedy.copy });
  }

  protected override store(store: Store): void {
    const { builder } = this;
    const remedy = this.remedies.get(store);
    if (!remedy || remedy.kind === 'idle') return super.store(store);
    if (remedy.kind === 'dropped') return;
    const [guard, value, { place }] = [this.copyOf(store.guard), this.copyOf(store.values[0]), store];
    if (remedy.kind === 'atomic') {
      return void builder.value('atomic', 'number', [this.copyOf(store.index), guard, value], {
        array: store.array,
        update: remedy.update,
        place,
      });
    }
    if (remedy.kind === 'term') return this.leaveTerm(remedy.terms, value, guard, store);
    const index = this.indexIn(remedy.copy, store.index);
    const read = (array: Memory): Value =>
      builder.value('load', 'number', [index, builder.constant(true)], { array, place });
    const write = (array: Memory, stored: Value, where = guard): void =>
      builder.store({ array, index, values: [stored], guard: where, place });
    if (remedy.kind === 'copy') return write(remedy.copy, value);

    // A worker may come to a lower chunk after a higher one, so positions decide, and not the order of the stores.
    const position = (): Value => builder.value('position', 'number', []);
    if (remedy.kind === 'last') {
      const here = position();
      const isLatest = builder.and(guard, builder.compare('le', read(remedy.stamps), here));
      write(remedy.copy, value, isLatest);
      return write(remedy.stamps, here, isLatest);
    }
    const { copy, stamps, pick } = remedy;
    const [best, zero] = [read(copy), builder.constant(0)];
    write(
      copy,
      builder.select(
        pick.greater ? builder.compare('lt', best, value) : builder.compare('lt', value, best),
        value,
        best,
      ),
    );
    if (!stamps) return;
    builder.block((done) => {
      builder.break(done, builder.not(builder.compare('eq', value, zero)));
      const isMinus = builder.compare('lt', builder.binary('div', builder.constant(1), value), zero);
      const stamp = builder.binary(
        'add',
        builder.binary('mul', position(), builder.constant(2)),
        builder.select(isMinus, builder.constant(1), zero),
      );
      const old = read(stamps);
      const wins = pick.takesTies
        ? builder.compare('lt', old, stamp)
        : builder.or(builder.compare('lt', old, zero), builder.compare('lt', stamp, old));
      write(stamps, stamp, builder.and(guard, wins));
      return [];
    });
  }

  private leaveTerm(array: Memory, term: Value, guard: Value, { place }: Store): void {
    this.builder.store({ array, index: this.builder.value('position', 'number', []), values: [term], guard, place });
  }

  private indexIn(copy: Memory, index: Value): Value {
    return copy.capacity === 1 ? this.builder.constant(0) : this.copyOf(index);
  }
}
