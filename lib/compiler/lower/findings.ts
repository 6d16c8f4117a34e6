/**
 * What lowering learns too late to act on: that a variable is written, that an array is indexed, what kinds a column
 * holds. It then starts again, until an attempt learns nothing new.
 */
import type * as ES from 'estree';
import { ELEMENTS, type Element } from '../elements';
import { tooLarge, type Place } from '../obstacle';
import type { State, Storage, Table, Transfers } from '../transfers';
import type { ArrayShape, Captured, Memory, ObjectShape, Reference, World } from '../world';
import { parseFunction, type ParsedFunction } from './parse';
import type { Simple } from './values';

/** How many elements a local array, and all the strings that an item makes, may have before the item goes to V8. */
export const LOCAL_CAPACITY = 4096;

/** A mark: the lengths of short captured arrays are compiled in, as something needs a length to be known. */
export const FIXED_LENGTHS = 'fixed lengths';

/** Abandons an attempt. */
export class Restart extends Error {}

/** A place that holds more captured objects than this is following links between them. */
const MOST_OBJECTS = 6;
/** Expressions, at a few microseconds each. */
const MOST_STEPS = 1_000_000;

/** The object, and those that it leads to, must become the rows of a table. */
export class Wandering extends Error {
  constructor(readonly start: ObjectShape) {
    super();
  }
}

export function assertSettled(held: readonly Simple[]): void {
  const objects = held.filter((is) => is.kind === 'object').filter(({ form }) => form === 'Object' || form === 'Array');
  if (objects.length > MOST_OBJECTS) throw new Wandering(objects[0]);
}

export class Findings {
  /** Over all attempts. */
  private steps = 0;
  /** Whether this attempt has learnt anything. */
  changed = false;
  readonly states = new Map<string, State>();
  readonly tables: Table[] = [];
  /** The captured plain arrays, and starts of linked structures, that are reached through a table. */
  readonly roots = new Map<Reference, Table>();
  /** The elements of each typed array that are written at constant indices, and held in cells for an item. */
  readonly promoted = new Map<ArrayShape, Set<number>>();
  /** Small facts, each named by a string. */
  private readonly marks = new Set<string>();
  private readonly memories = new Map<string, Memory>();
  private readonly storages = new Map<string, Storage>();
  private readonly places = new Map<string, Place>();
  private readonly definers = new Map<string, string[]>();
  private readonly views = new Map<Reference, Set<ArrayShape>>();
  private readonly parsed = new Map<string, ParsedFunction>();
  private readonly copies = new Map<string, ES.Node>();
  private readonly nodes = new Map<ES.Node, number>();

  constructor(private readonly world: World) {}

  /** Bounds the work that leaves no operation behind: constants that fold, and attempts that are abandoned. */
  step(): void {
    if (++this.steps > MOST_STEPS) throw tooLarge('takes too many steps to inline');
  }

  /** The same text gives the same nodes on every attempt. */
  parse(source: string): ParsedFunction {
    return this.parsed.get(source) ?? this.parsed.set(source, parseFunction(source)).get(source)!;
  }

  has(mark: string): boolean {
    return this.marks.has(mark);
  }

  mark(mark: string): void {
    this.changed ||= !this.marks.has(mark);
    this.marks.add(mark);
  }

  /** Marks something that the code lowered so far does not depend on. */
  note(mark: string): void {
    this.marks.add(mark);
  }

  /** Remembers the first write to something that the next attempt will hold in a cell, for messages. */
  blame(name: string, place: Place): void {
    if (!this.places.has(name)) this.places.set(name, place);
    this.changed = true;
  }

  placeOf(name: string): Place | undefined {
    return this.places.get(name);
  }

  /** Marks, and starts again at once. */
  restartWith(...marks: string[]): never {
    for (const mark of marks) this.mark(mark);
    throw new Restart();
  }

  /** The texts of the classes that have given a private name to objects with this prototype. */
  definersOf(name: string, prototype: Captured | null): string[] {
    const key = `${name} ${prototype?.reference}`;
    return this.definers.get(key) ?? this.definers.set(key, []).get(key)!;
  }

  /** A stand-in for a node that is lowered once for each key, so that each copy is a place of its own. */
  copyOf(node: ES.Node, key: string): ES.Node {
    const name = `${this.siteOf([node])} ${key}`;
    return this.copies.get(name) ?? this.copies.set(name, { ...node }).get(name)!;
  }

  /** The arrays over a tiny buffer that are used at constant indices. */
  viewsOf(buffer: Reference): Set<ArrayShape> {
    return this.views.get(buffer) ?? this.views.set(buffer, new Set()).get(buffer)!;
  }

  /** Names a place in the code, along one chain of calls. */
  siteOf(path: readonly ES.Node[]): string {
    return path.map((node) => this.nodes.get(node) ?? this.nodes.set(node, this.nodes.size).size - 1).join('/');
  }

  memory(
    name: string,
    element: Element,
    extra: Pick<Memory, 'scope' | 'leastSlot' | 'mostSlot' | 'isFlag' | 'isTag'> = {},
  ): Memory {
    if (!this.memories.has(name)) {
      const addressSlot = this.world.slots(name, 2);
      const own = extra.scope === 'lane' ? { capacity: LOCAL_CAPACITY, isTemporary: true } : {};
      const isColumn = name.startsWith('table ');
      this.memories.set(name, { name, element, isColumn, addressSlot, lengthSlot: addressSlot + 1, ...own, ...extra });
    }
    return this.memories.get(name)!;
  }

  storage(name: string, scope?: Memory['scope']): Storage {
    if (!this.storages.has(name)) {
      this.storages.set(name, {
        name,
        scope,
        tags: this.memory(`${name}.tag`, ELEMENTS.Uint8Array, { scope, isTag: true }),
        kinds: [],
      });
    }
    return this.storages.get(name)!;
  }

  /** The next attempt finds those that are still stored. */
  forgetStoredObjects(): void {
    for (const { kinds } of this.storages.values())
      kinds.splice(0, Infinity, ...kinds.filter((kind) => kind.is !== 'reference' || kind.shape.kind !== 'object'));
  }

  get transfers(): Transfers {
    return {
      states: [...this.states.values()],
      tables: this.tables,
      arenaCursor: this.memories.get('arena'),
      arenas: [...this.memories.values()].filter(({ scope }) => scope === 'arena'),
      sharesIdentities: this.has('shared identities'),
    };
  }
}
