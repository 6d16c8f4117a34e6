/**
 * What a merge point must carry for one variable. An object made since the merge's region began, and held in just one
 * place, is carried field by field, and becomes one object whichever way control came. Any other keeps its own cells.
 */
import type { Builder } from '../ir/builder';
import type { Value } from '../ir/ir';
import { Unsupported } from '../obstacle';
import {
  ABSENT,
  kindOf,
  NEVER,
  only,
  partsOfSimple,
  union,
  withParts,
  type Cell,
  type JsValue,
  type Local,
  type Simple,
} from './values';

export type State = Map<Cell, JsValue>;

const DEEPEST_OBJECT = 8;

/** The state at one way into a merge. */
export class Heap {
  /** How many places hold each object made in the region. */
  private readonly holders = new Map<Local, number>();
  /** The cells made in the region that closures can still reach. */
  readonly closedOver = new Set<Cell>();
  private readonly fields = new Set<Cell>();
  /** The arrays in a lane's memory that were made in the region, once for each holder. */
  readonly freshMemory: Simple[] = [];

  constructor(
    private readonly builder: Builder,
    readonly state: State,
    private readonly since: number,
    roots: Iterable<JsValue>,
  ) {
    for (const value of roots) this.count(value);
  }

  read(cell: Cell): JsValue {
    return this.state.get(cell) ?? only(this.builder, ABSENT);
  }

  fieldOf({ cells }: Local, name: string | symbol): JsValue {
    return cells.has(name) ? this.read(cells.get(name)!) : only(this.builder, ABSENT);
  }

  /** The objects made in the region that are held in several places. */
  get shared(): Local[] {
    return [...this.holders].filter(([, count]) => count > 1).map(([object]) => object);
  }

  /** Whether a cell made in the region is still of use. */
  reaches(cell: Cell): boolean {
    return this.fields.has(cell) || this.closedOver.has(cell);
  }

  isFresh({ born }: { born: number }): boolean {
    return born > this.since;
  }

  private count(value: JsValue): void {
    for (const { is } of value) {
      const inMemory = is.kind === 'view' ? is.array.scope === 'lane' : is.kind === 'local' && is.memory !== undefined;
      if (inMemory && this.isFresh(is as Local)) this.freshMemory.push(is);
      if (is.kind === 'local' && this.isFresh(is)) {
        const before = this.holders.get(is) ?? 0;
        this.holders.set(is, before + 1);
        for (const cell of before === 0 ? is.cells.values() : []) {
          this.fields.add(cell);
          this.count(this.read(cell));
        }
      } else if (is.kind === 'closure' && this.isFresh(is)) {
        for (const cell of [...is.context.cells.values(), is.context.self, ...is.cells.values()]) {
          if (!cell?.outlivesScope || !this.isFresh(cell) || this.closedOver.has(cell)) continue;
          this.closedOver.add(cell);
          this.count(this.read(cell));
        }
      }
    }
  }
}

/** How a merge treats the objects of its region. */
export interface Merging {
  readonly byValue: (object: Local, heap: Heap) => boolean;
  readonly isCopy: (object: Local, heap: Heap) => boolean;
}

interface Entry {
  sample: Simple;
  readonly fields?: Map<string | symbol, Layout>;
}

function signatureOf({ form, prototype, cells, memory, replay }: Local): string {
  const keys = [...cells.keys()].filter((key) => typeof key === 'string');
  // The elements of a short array may differ, as an array's keys have only one order.
  return JSON.stringify([
    form,
    prototype?.reference,
    memory?.name,
    replay?.callee.reference,
    replay?.count,
    form === 'Object' && keys,
  ]);
}

export class Layout {
  private readonly entries = new Map<unknown, Entry>();

  constructor(
    private readonly merging: Merging,
    private readonly depth = 0,
  ) {}

  get size(): number {
    return this.entries.size;
  }

  get samples(): Simple[] {
    return [...this.entries.values()].map(({ sample }) => sample);
  }

  /** Returns whether that took more room. */
  admit(value: JsValue, heap: Heap): boolean {
    let grew = false;
    for (const { is } of value) {
      const key = this.keyOf(is, heap);
      const byValue = key !== kindOf(is);
      grew ||= !this.entries.has(key);
      const entry = this.entries.get(key) ?? {
        sample: is,
        fields: byValue ? new Map<string | symbol, Layout>() : undefined,
      };
      const isNew = !this.entries.has(key);
      this.entries.set(key, entry);
      if (byValue) grew = this.admitFields(entry, is as Local, heap, isNew) || grew;
    }
    return grew;
  }

  flatten(builder: Builder, value: JsValue, heap: Heap): Value[] {
    return [...this.entries].flatMap(([key, { sample, fields }], k) => {
      // Several objects of one signature may be here, of which one is the value.
      const held = value.filter(({ is }) => this.keyOf(is, heap) === key);
      const flag = held.reduce((any, { when }) => builder.or(any, when), builder.constant(false));
      const partsOf = (is: Simple | undefined): Value[] => {
        if (!fields) return is ? partsOfSimple(is) : partsOfSimple(sample).map(({ type }) => builder.unset(type));
        return [...fields].flatMap(([name, layout]) =>
          layout.flatten(builder, is ? heap.fieldOf(is as Local, name) : NEVER, heap),
        );
      };
      const parts = held
        .slice(1)
        .reduce(
          (rest, { when, is }) => partsOf(is).map((part, p) => builder.select(when, part, rest[p])),
          partsOf(held[0]?.is),
        );
      return k < this.size - 1 ? [flag, ...parts] : parts;
    });
  }

  /** The inverse of `flatten`. It takes what it needs from the front of `values`, and adds new cells to `state`. */
  restore(builder: Builder, values: Value[], state: State, born: number): JsValue {
    let earlier = builder.constant(false);
    const cases = [...this.entries.values()].map(({ sample, fields }, k) => {
      // The last case has no flag, which shows the analyses that one case rules out the others.
      const when = k < this.size - 1 ? values.shift()! : builder.not(earlier);
      earlier = builder.or(earlier, when);
      if (!fields) return { when, is: withParts(sample, values.splice(0, partsOfSimple(sample).length)) };
      const cells = new Map<string | symbol, Cell>();
      for (const [name, layout] of fields) {
        const cell = { born, declaration: layout };
        cells.set(name, cell);
        state.set(cell, layout.restore(builder, values, state, born));
      }
      return { when, is: { ...(sample as Local), born, cells } };
    });
    return union(builder, cases);
  }

  private keyOf(is: Simple, heap: Heap): unknown {
    return is.kind === 'local' && this.merging.byValue(is, heap) ? signatureOf(is) : kindOf(is);
  }

  private admitFields(entry: Entry, object: Local, heap: Heap, isNew: boolean): boolean {
    if (this.depth === DEEPEST_OBJECT) {
      throw new Unsupported('a loop builds a chain of objects', 'keep the links in a typed array');
    }
    const sample = entry.sample as Local;
    const isCopy = sample.isCopy || object.isCopy || this.merging.isCopy(object, heap);
    const sites = [...new Set([...sample.sites, ...object.sites])];
    let grew = isCopy !== (sample.isCopy ?? false) && !isNew;
    entry.sample = { ...sample, sites, isCopy, isVague: sample.isVague || object.isVague };
    for (const name of new Set([...entry.fields!.keys(), ...object.cells.keys()])) {
      if (!entry.fields!.has(name)) {
        entry.fields!.set(name, new Layout(this.merging, this.depth + 1));
        if (!isNew) entry.fields!.get(name)!.entries.set(kindOf(ABSENT), { sample: ABSENT });
      }
      grew = entry.fields!.get(name)!.admit(heap.fieldOf(object, name), heap) || grew;
    }
    return grew;
  }
}
