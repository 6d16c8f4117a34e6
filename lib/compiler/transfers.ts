/**
 * How values that are not in typed arrays get into memory before a launch, and back afterwards. Lowering writes this
 * description, and the dispatcher carries it out.
 */
import type { ArrayClass } from './elements';
import type { Captured, Key, Memory, Primitive, Reference, Shape } from './world';

export type Form = 'Object' | 'Array' | ArrayClass;

/** One kind of value that a storage can hold. Its `parts` have one element for each place. */
export type Kind = { readonly parts: readonly Memory[] } & (
  | { readonly is: 'absent' | 'number' | 'boolean' | 'bigint' }
  | { readonly is: 'constant'; readonly value: Primitive }
  | { readonly is: 'reference'; readonly shape: Captured }
  /** Part: the row's number. */
  | { readonly is: 'row'; readonly table: Table }
  /** Parts: an offset into `units`, and a length. A pool is filled with the strings that are copied in. */
  | { readonly is: 'text'; readonly units: Memory; readonly isPool: boolean }
  /** An object that the kernel made. Part: a number that is the same just for the same object. */
  | {
      readonly is: 'made';
      readonly form: Form;
      readonly prototype: Captured | null;
      readonly fields: Map<string, Storage>;
      /** It is made by calling this constructor, whose arguments the fields then are. */
      readonly callee?: Captured;
    }
  /** The same, for an array of any length. Further parts: an offset into `elements`, and a length. */
  | { readonly is: 'list'; readonly form: Form; readonly prototype: Captured; readonly elements: Storage }
);

/** Places that can each hold any of a few kinds of value. With one kind, the tags are not used. */
export interface Storage {
  readonly name: string;
  readonly scope: Memory['scope'];
  readonly tags: Memory;
  readonly kinds: Kind[];
}

/** One property of each row of a table, or all their elements. */
export interface Column {
  readonly storage: Storage;
  isRead: boolean;
  isWritten: boolean;
}

export interface Field extends Column {
  readonly key: Key;
  /** The fields that an item has always written, on the same row, when it writes this one. */
  follows?: readonly Field[];
}

export interface Elements extends Column {
  /** For each row. A written column has no `starts`, as its rows are `stride` apart. */
  readonly starts: Memory;
  readonly lengths: Memory;
  readonly strideSlot: number;
  /** The kernel pushes or pops, so the lengths come back too. */
  isResized: boolean;
  lengthIsRead: boolean;
  /** Every access is at the item's own index, so the range says how far the array can grow. */
  isAtOwnIndex: boolean;
}

/** The objects that the kernel reaches along one path with a computed index in it. */
export interface Table {
  readonly id: number;
  readonly form: Form;
  readonly prototype: Shape;
  /** The first row, if that is captured. An array is then the only one. */
  readonly root: Reference | undefined;
  readonly parent: { readonly table: Table | undefined; readonly key: string } | undefined;
  readonly lastRowSlot: number;
  readonly columns: Map<string, Field>;
  elements: Elements | undefined;
  /** An object that is reached twice must get one row. */
  needsIdentity: boolean;
}

/** A captured variable or field that the kernel writes. */
export interface State extends Column {
  readonly place: { readonly binding: number } | { readonly owner: Reference; readonly key: Key };
}

export interface Transfers {
  readonly states: readonly State[];
  readonly tables: readonly Table[];
  /** Counts the elements of the arena that are taken, if the kernel uses it. */
  readonly arenaCursor: Memory | undefined;
  readonly arenas: readonly Memory[];
  /** One made object may be stored in several places. */
  readonly sharesIdentities: boolean;
}

/** A value that a storage has no kind for. */
export interface Sighting {
  readonly storage: Storage;
  readonly holder: Table | undefined;
  readonly key: string;
  readonly found:
    | { readonly is: 'absent' | 'number' | 'boolean' | 'bigint' | 'text' }
    | { readonly is: 'constant'; readonly value: Primitive }
    | { readonly is: 'reference'; readonly shape: Shape }
    | { readonly is: 'row'; readonly form: Form; readonly prototype: Shape; readonly keys: readonly string[] };
}
