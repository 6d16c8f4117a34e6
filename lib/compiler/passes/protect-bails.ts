/**
 * Makes it safe for V8 to run a bailed item from its start.
 *
 * - A store that the item could see again is logged, so that the bail can undo it. Any other is simply repeated.
 * - A loop that may be endless lets go of an item above a bailed one, which the plain loop might never have reached.
 *   It also makes way for a lower lane of its gang, which may be about to throw.
 */
import {
  arrayOf,
  collect,
  isFixedIn,
  writes,
  type Kernel,
  type Loop,
  type Statement,
  type Store,
  type Value,
} from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { quote, tooLarge, Unsupported } from '../obstacle';
import type { Aliases } from './aliases';

const LONG_LOOP = 2 ** 20;
/** So many entries fit in the part of the log that `undoFull` keeps free. */
const MOST_UNDOABLE_STORES = 240;

/** Before narrowing, which adds bails of its own. */
export function mayBail({ root: { body } }: Kernel): boolean {
  const mayFail = ({ type, op, detail }: Value): boolean => type === 'bigint' || (op === 'call' && !detail.routine);
  return collect(body, 'bail').length > 0 || collect(body, 'value').some(mayFail);
}

/** At most how many rounds a loop runs, with those of the loops inside it. */
function workOf(loop: Loop): number {
  return loop.rounds === 0 ? 0 : loop.rounds * workPerRound(loop);
}

function workPerRound(loop: Loop): number {
  return Math.max(1, ...collect(loop.body, 'loop').map(workOf));
}

class Protector extends Rewriter {
  constructor(
    private readonly undoable: ReadonlyMap<Store, Store['undoable']>,
    private readonly polls: (loop: Loop) => boolean,
  ) {
    super();
  }

  protected override store(store: Store): void {
    super.store({ ...store, undoable: this.undoable.get(store) });
  }

  protected override loopBody(loop: Loop): void {
    const { builder } = this;
    if (this.polls(loop)) {
      builder.block((polled) => {
        // An inner loop that polls counts its own rounds.
        const silent = collect(loop.body, 'loop').filter((inner) => !this.polls(inner));
        const rounds = Math.max(1, ...silent.map(workOf));
        builder.break(polled, builder.not(builder.value('pollDue', 'bool', [], { rounds })));
        builder.bail('guess', builder.value('overtaken', 'bool', []));
        builder.bail('retry', builder.value('holdsUp', 'bool', []));
        return [];
      });
    }
    if (collect(loop.body, 'store').some((store) => this.undoable.get(store) === 'always')) {
      builder.bail('guess', builder.value('undoFull', 'bool', []));
    }
    super.loopBody(loop);
  }
}

/** `parallel` bodies poll even with no bail of their own, since the other body of the kernel may have one. */
export function protectBails(kernel: Kernel, aliases: Aliases, parallel: boolean): Kernel {
  const bails = collect(kernel.root.body, 'bail');
  const polls = (loop: Loop): boolean => parallel && workOf(loop) > LONG_LOOP;
  const readsAnything = bails.some(({ cause }) => cause === 'opaque');
  const isSeenAgain = ({ array }: Store): boolean =>
    !array.isTemporary && array.scope !== 'arena' && (readsAnything || aliases.isRead(array));

  // Walking backwards, a whole loop counts as one step, since any part of it can come after any other.
  const undoable = new Map<Store, Store['undoable']>();
  let bailFollows = false;
  const survey = (body: readonly Statement[]): void => {
    for (const statement of body.toReversed()) {
      if (statement.kind === 'block') survey(statement.body);
      if (statement.kind === 'block') continue;
      bailFollows ||= collect([statement], 'bail').length > 0 || collect([statement], 'loop').some(polls);
      if (!bailFollows) continue;
      const atomic = collect([statement], 'value').find((value) => writes(value) && !arrayOf(value).scope);
      if (atomic) {
        const cause = `${quote(atomic.detail.place!)} cannot be undone, and the item may throw after it`;
        throw new Unsupported(cause, 'check indices before the first atomic update', true, atomic.detail.place);
      }
      for (const store of collect([statement], 'store').filter(isSeenAgain)) {
        undoable.set(store, statement.kind === 'loop' && isFixedIn(statement, store.index) ? 'once' : 'always');
      }
    }
  };
  survey(kernel.root.body);
  if (undoable.size > MOST_UNDOABLE_STORES) throw tooLarge(`has over ${MOST_UNDOABLE_STORES} stores before a throw`);
  return new Protector(undoable, polls).rewrite(kernel);
}
