/**
 * Shared state that is not a race. A counter, a histogram, a maximum or a hoisted temporary gets a copy for each lane,
 * or atomic updates, after which the items no longer depend on each other.
 */
import { ELEMENTS, isSameElement, type Element } from '../elements';
import {
  accessesIn,
  arrayOf,
  collect,
  guardOf,
  indexOf,
  isAtomic,
  isTrue,
  numberOf,
  sizeOf,
  type Access,
  type Statement,
  type Store,
  type Update,
  type Value,
} from '../ir/ir';
import { mayBail } from '../passes/protect-bails';
import { settle, type Analysed } from '../passes/settle';
import type { Setting } from '../ranges';
import { valueOf, type Bound } from '../ranges/bounds';
import { elementRange } from '../ranges/numbers';
import { integers, isIntegerWithin, type Range } from '../ranges/range';
import type { Target } from '../target';
import type { Memory } from '../world';
import { chainOf, isOrdered, reachesOnly, Uses, type Chain } from './chains';
import { MOST_SUMS_OF_TERMS, WIDE_UNIT, type Merge, type Steady } from './merges';
import { Privatiser, type Remedy } from './privatiser';
import { isScratch, leavesEarly } from './scratch';
import { fixKinds, sticksAt } from './steady';

/** A sum's window is then at least 8,192 items. */
const LARGEST_STEP = 2 ** 38;
/** Copies for all 32 lanes pay if the histogram has at most this many bins, or is tiny beside the range. */
const ALWAYS_COPIED = 256;
const MOST_COPIED = 2 ** 20;
/** A body this small gains nothing from lanes, so one copy for each worker will do. */
const LIGHT_BODY = 40;
/** Each float sum is still added by one thread, so a body needs this many statements for each, or a loop. */
const WORK_PER_TERM = 64;

export interface Sharing {
  readonly analysed: Analysed;
  /** With the steady kinds fixed and nothing else, for items that must run in order after all. */
  readonly unshared: Analysed;
  readonly merges: readonly Merge[];
  readonly steady: readonly Steady[];
  /** The copies are too large to have one for each lane. */
  readonly needsOneLane: boolean;
  /** The last item must run by itself, on the real scratch arrays, which it leaves as the loop would. */
  readonly sparesLastItem: boolean;
  readonly notes: readonly string[];
}

export interface Circumstances {
  readonly setting: Setting;
  readonly total: Bound;
  /** Whether anything may be assumed of the values that the shared places start with. */
  readonly trusting: boolean;
  readonly newSlot: () => number;
  readonly target: Target;
}

interface Pair {
  readonly load: Value;
  readonly store: Store;
  readonly chain: Chain;
}

class Planner {
  readonly remedies = new Map<Access, Remedy>();
  readonly merges: Merge[] = [];
  readonly notes = new Set<string>();
  needsOneLane = false;
  sparesLastItem = false;
  private readonly uses: Uses;

  constructor(
    private readonly analysed: Analysed,
    private readonly given: Circumstances,
  ) {
    this.uses = new Uses(analysed.kernel);
  }

  /** Returns whether the items can now share the array. */
  plan(array: Memory): boolean {
    const accesses = accessesIn(this.analysed.kernel.root.body).filter((access) => arrayOf(access) === array);
    if (accesses.some(isAtomic)) return false;
    const indices = new Set(accesses.map((access) => numberOf(indexOf(access))));
    if (indices.has(undefined))
      return this.planUpdates(array, undefined, accesses) || this.planScratch(array, accesses);
    const at = (index: number | undefined): Access[] =>
      accesses.filter((access) => numberOf(indexOf(access)) === index);
    const alone = (index: number | undefined): boolean => at(index).every(({ kind }) => kind === 'value');
    const planned = (index: number | undefined): boolean =>
      at(index).every(({ kind }) => kind === 'store')
        ? this.planLast(array, index!, at(index))
        : this.planUpdates(array, index, at(index));
    return [...indices].every((index) => alone(index) || planned(index)) || this.planScratch(array, accesses);
  }

  private copyOf(array: Memory, element: Element, index: number | undefined, name = 'copy'): Memory {
    const capacity = index === undefined ? undefined : 1;
    const { lengthSlot, isFlag } = array;
    const own = { name: `${array.name}.${name}`, element, addressSlot: this.given.newSlot(), lengthSlot, capacity };
    return { ...own, scope: 'lane', isFlag: isFlag && isSameElement(element, array.element) };
  }

  /** Whether V8 can be left to write the place, by running the last item. An item with no loop is brief there. */
  private lastItemSuffices(stores: readonly Access[]): boolean {
    const { body } = this.analysed.kernel.root;
    const exit = body.findIndex((each) => each.kind === 'break' || (each.kind === 'block' && leavesEarly(each)));
    const isSure = (store: Access): boolean => isTrue(guardOf(store)) && body.slice(0, exit).includes(store);
    return stores.some(isSure) && collect(body, 'loop').length === 0 && !mayBail(this.analysed.kernel);
  }

  private planLast(target: Memory, index: number, stores: readonly Access[]): boolean {
    if (target.isColumn && mayBail(this.analysed.kernel)) return false;
    this.notes.add('a variable that items overwrite is private to each');
    if (this.lastItemSuffices(stores)) {
      for (const store of stores) this.remedies.set(store, { kind: 'dropped' });
      return (this.sparesLastItem = true);
    }
    const [copy, stamps] = [
      this.copyOf(target, target.element, index),
      this.copyOf(target, ELEMENTS.Float64Array, index, 'stamp'),
    ];
    for (const store of stores) this.remedies.set(store, { kind: 'last', copy, stamps });
    this.merges.push({ copy, target, index, combination: 'last', identity: 0, stamps });
    return true;
  }

  private planScratch(array: Memory, accesses: readonly Access[]): boolean {
    if (!isScratch(this.analysed, array, accesses)) return false;
    const copy = { ...this.copyOf(array, array.element, undefined), isTemporary: true };
    for (const access of accesses) this.remedies.set(access, { kind: 'copy', copy });
    this.merges.splice(0, Infinity, ...this.merges.filter(({ target }) => target !== array));
    this.sparesLastItem = true;
    this.notes.add('a scratch array is private to each item');
    return true;
  }

  /** A boolean that, once it is true, or false, stays so. */
  private planFlag(target: Memory, index: number, load: Value, store: Store): boolean {
    const sticks = (value: number): boolean => sticksAt(this.analysed, this.given.setting, target, [load], value);
    const stuck = reachesOnly(this.uses, load, store) ? [1, 0].find(sticks) : undefined;
    if (stuck === undefined) return false;
    const copy = this.copyOf(target, target.element, index);
    for (const access of [load, store]) this.remedies.set(access, { kind: 'copy', copy });
    this.merges.push({ copy, target, index, combination: stuck ? 'or' : 'and', identity: 1 - stuck });
    this.notes.add('a flag is a reduction');
    return true;
  }

  /** The accesses must be loads and stores in turn, each pair to one element. */
  private chainsOf(accesses: readonly Access[]): Pair[] | undefined {
    const { uses } = this;
    const pairs = [];
    for (let k = 0; k < accesses.length; k += 2) {
      const [load, store] = [accesses[k], accesses[k + 1]];
      if (load.kind !== 'value' || store?.kind !== 'store' || indexOf(load) !== store.index) return undefined;
      const chain =
        uses.loopsAround(load).at(-1) === uses.loopsAround(store).at(-1) ? chainOf(uses, load, store) : undefined;
      if (!chain) return undefined;
      pairs.push({ load, store, chain });
    }
    const kinds = new Set(
      pairs.map(({ chain: { combination, wrap, pick } }) => JSON.stringify([combination, wrap, pick])),
    );
    return kinds.size === 1 ? pairs : undefined;
  }

  private rangesOf(chains: readonly Chain[]): Range[] {
    const { facts } = this.analysed;
    return chains.flatMap(({ steps }) => steps.flatMap(({ at, operand }) => facts.at(at)?.range(operand) ?? []));
  }

  /** A BigInt's is in wide units. */
  private rangeOfStep(at: Statement, operand: Value): Range | undefined {
    const known = this.analysed.facts.at(at);
    if (!known || operand.type !== 'bigint') return known?.range(operand);
    const { lo, hi } = known.big(operand);
    return integers(Number(lo / WIDE_UNIT) - 1, Number(hi / WIDE_UNIT) + 1);
  }

  /** The most that one item can add, if it adds only whole numbers. */
  private mostStep(chains: readonly Chain[]): Bound | undefined {
    const { facts } = this.analysed;
    const { bounds } = facts;
    let most: Bound = 0;
    for (const { at, operand } of chains.flatMap(({ steps }) => steps)) {
      const range = this.rangeOfStep(at, operand);
      if (!range) continue;
      if (!isIntegerWithin(bounds, range, -LARGEST_STEP, LARGEST_STEP)) return undefined;
      const size = bounds.max(range.hi, bounds.sub(0, range.lo));
      // Counting by ones to 2^53 would take months.
      const counts = bounds.prove(size, 'le', 1);
      const rounds = this.uses.loopsAround(at).map((loop) => bounds.add((facts.factOf(loop) as Range).hi, 1));
      most = bounds.add(most, counts ? 1 : rounds.reduce((a, b) => bounds.mul(a, b), size));
    }
    return bounds.prove(most, 'le', LARGEST_STEP) ? most : undefined;
  }

  /** The element and the identity of a copy, if the chains give the same result in any order. */
  private recipeFor(
    target: Memory,
    chains: readonly Chain[],
  ): (Pick<Merge, 'identity' | 'mostStep'> & { element: Element }) | undefined {
    const { bounds } = this.analysed.facts;
    const { element } = target;
    const [{ combination, wrap, pick }] = chains;
    const greater = combination === 'max' || pick?.greater;
    const bitwise = combination === 'and' ? -1 : combination === 'imul' ? 1 : 0;
    if (element.kind === 'bigint') {
      if (isOrdered(combination) || (element.bytes === 16 && !this.given.trusting)) return undefined;
      if (element.bytes === 8 || wrap || combination !== 'add') return { element, identity: bitwise };
      const mostStep = this.mostStep(chains);
      return mostStep === undefined ? undefined : { element, identity: 0, mostStep };
    }
    if (chains.some(({ rounds }) => rounds) && (!isOrdered(combination) || pick || element.bytes !== 4))
      return undefined;

    if (isOrdered(combination)) {
      const { lo, hi } = elementRange(element);
      const ranges = this.rangesOf(chains);
      const fit = element.kind === 'float' || ranges.every((range) => isIntegerWithin(bounds, range, lo, hi));
      const orders = !pick?.takesNaN || (this.given.trusting && ranges.every(({ nan }) => !nan));
      return fit && orders && !wrap ? { element, identity: valueOf(greater ? lo : hi) } : undefined;
    }
    const mostStep = combination === 'add' ? this.mostStep(chains) : 0;
    if (mostStep === undefined || (element.kind === 'float' && (element.bytes === 4 || !this.given.trusting)))
      return undefined;
    if (element.kind === 'float' && !wrap) return { element, identity: 0, mostStep };
    return { element: wrap === 'u32' ? ELEMENTS.Uint32Array : ELEMENTS.Int32Array, identity: bitwise };
  }

  /** Copies cost their clearing and merging, and atomics cost several cycles each. */
  private prefersCopies(target: Memory): boolean {
    const { kernel, facts } = this.analysed;
    const { bounds } = facts;
    const bins = bounds.input(target.lengthSlot);
    const pays = (copies: number): boolean => bounds.decide(bounds.mul(bins, 4 * copies), 'le', this.given.total);
    if (bounds.decide(bins, 'le', ALWAYS_COPIED) || (bounds.decide(bins, 'le', MOST_COPIED / 32) && pays(32)))
      return true;
    const isLight = sizeOf(kernel.root.body) <= LIGHT_BODY;
    const onOneLane =
      (isLight || !this.allowsAtomics(target)) &&
      bounds.decide(bins, 'le', MOST_COPIED) &&
      (pays(1) || !this.allowsAtomics(target));
    this.needsOneLane ||= onOneLane;
    return onOneLane;
  }

  /** An atomic update cannot be undone. */
  private allowsAtomics({ element }: Memory): boolean {
    return element.kind === 'integer' && !mayBail(this.analysed.kernel);
  }

  /** A sum of doubles to which each item adds once at most. Adding -0 changes nothing, so the chain then gives the term. */
  private planTerms(target: Memory, index: number, { load, store, chain }: Pair): boolean {
    const { kernel } = this.analysed;
    const { body } = kernel.root;
    const sums = this.merges.filter(({ combination }) => combination === 'terms').length + 1;
    const isPlain = chain.combination === 'add' && !chain.wrap && !chain.rounds;
    const addsOnce =
      this.uses.loopsAround(load).length === 0 &&
      chain.steps.every(({ at }) => at.kind === 'value' && at.args.includes(load));
    const pays =
      sums <= MOST_SUMS_OF_TERMS && (sizeOf(body) >= sums * WORK_PER_TERM || collect(body, 'loop').length > 0);
    const isDouble = isSameElement(target.element, ELEMENTS.Float64Array);
    if (!isDouble || !isPlain || !addsOnce || !pays || this.given.target.isGpu || mayBail(kernel)) return false;

    const terms: Memory = {
      ...this.copyOf(target, target.element, index, 'terms'),
      scope: 'launch',
      capacity: undefined,
    };
    for (const access of [load, store]) this.remedies.set(access, { kind: 'term', terms, identity: -0 });
    this.merges.push({ copy: terms, target, index, combination: 'terms', identity: 0 });
    this.notes.add("a float sum's terms are worked out side by side, and added in order");
    return true;
  }

  private planUpdates(target: Memory, index: number | undefined, accesses: readonly Access[]): boolean {
    const [load, store] = accesses;
    if (
      target.isFlag &&
      index !== undefined &&
      accesses.length === 2 &&
      load.kind === 'value' &&
      store.kind === 'store'
    ) {
      return this.planFlag(target, index, load, store);
    }
    const pairs = this.chainsOf(accesses);
    const chains = pairs?.map(({ chain }) => chain);
    const recipe = chains && this.recipeFor(target, chains);
    if (!pairs) return false;
    if (!recipe) return index !== undefined && pairs.length === 1 && this.planTerms(target, index, pairs[0]);
    const [{ combination, wrap, pick }] = chains;
    const { element, identity, mostStep } = recipe;
    if (pick && index === undefined) return false;

    let remedy: Remedy;
    // A GPU has far too many lanes for copies, and quick atomics.
    const mustBeAtomic = this.given.target.isGpu && this.allowsAtomics(target) && combination !== 'imul';
    if (index !== undefined || (!mustBeAtomic && this.prefersCopies(target))) {
      const copy = this.copyOf(target, element, index);
      const hasTies = pick && this.rangesOf(chains).some(({ minusZero }) => minusZero);
      // An item that V8 runs afterwards would not know whose zero came first.
      if (hasTies && mayBail(this.analysed.kernel)) return false;
      const stamps = hasTies ? this.copyOf(target, ELEMENTS.Float64Array, index, 'zero') : undefined;
      remedy = pick ? { kind: 'pick', copy, stamps, pick, identity } : { kind: 'copy', copy };
      this.merges.push({ copy, target, index, combination, identity, wrap, pick, stamps, mostStep });
      this.notes.add(index === undefined ? 'a histogram has private copies' : 'a counter or an extreme is a reduction');
    } else if (this.allowsAtomics(target) && combination !== 'imul') {
      remedy = { kind: 'atomic', update: combination as Update, identity };
      this.notes.add('a histogram is updated atomically');
    } else return false;
    for (const access of accesses) this.remedies.set(access, remedy);
    for (const select of chains.flatMap(({ idle }) => idle)) this.remedies.set(select, { kind: 'idle' });
    return true;
  }
}

/** Mends what it can of the arrays that items conflict on. */
export function shareSafely(base: Analysed, contested: Iterable<Memory>, given: Circumstances): Sharing | undefined {
  const arrays = [...contested];
  const { analysed, steady } = fixKinds(base, given.setting, given.trusting ? arrays : []);
  const planner = new Planner(analysed, given);
  const mended = arrays.filter((array) => planner.plan(array));
  if (mended.length + steady.length === 0) return undefined;
  const remedies = new Map(
    [...planner.remedies].filter(([access, { kind }]) => kind === 'idle' || mended.includes(arrayOf(access))),
  );
  return {
    analysed: settle(new Privatiser(remedies).rewrite(analysed.kernel), given.setting),
    merges: planner.merges.filter(({ target }) => mended.includes(target)),
    unshared: analysed,
    steady,
    needsOneLane: planner.needsOneLane,
    sparesLastItem: planner.sparesLastItem,
    notes: [...planner.notes],
  };
}
