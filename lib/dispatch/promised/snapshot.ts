/**
 * The variables and fields that a promise call captured, as they were at the call. Compiled code is given these values.
 * V8 can read only the real places, so one that the program has changed since gets its old value back for as long as
 * items run there. A place that the loop itself writes is left alone, and always read afresh.
 */
import { bindingOf, mayBeSetByCall, obtain, readVariables, Unreadable, type AnyFunction, type Wish } from '../closure';
import type { Claim } from './claims';

/** A helper that is never called never gives access to its variables, and each try takes the debugger. */
const MOST_TRIES = 16;

type Name = string | symbol;

/** A variable of the function `owner`, or else a field. */
interface Place {
  readonly owner: object;
  readonly name: Name;
  readonly isVariable: boolean;
  readonly value: unknown;
}

const isSame = (a: unknown, b: unknown): boolean => Object.is(a, b) || Unreadable.is(a) || Unreadable.is(b);

function entryOf<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  return map.get(key) ?? map.set(key, make()).get(key)!;
}

export class Snapshot {
  /** Places are added only while this is set. */
  isRecording = true;
  private readonly closures = new Map<AnyFunction, { names: readonly string[]; places: Map<Name, Place> }>();
  private readonly objects = new Map<object, Map<Name, Place>>();
  /** The places that the program has changed, with its values. Nothing if it may have changed more since. */
  private changed: Map<Place, unknown> | undefined = new Map();
  private readonly swapped = new Set<Place>();
  private isInV8 = false;
  private isRunning = false;
  private tries = 0;

  /** `isLive` tells a value of `read`'s that shows a variable to be written. Without it, `read` may not be needed. */
  variables(
    fn: AnyFunction,
    names: readonly string[],
    read: () => unknown[],
    isLive?: (value: unknown) => boolean,
  ): unknown[] {
    if (!this.isRecording && !this.closures.has(fn)) return read();
    const { places } = entryOf(this.closures, fn, () => ({ names, places: new Map<Name, Place>() }));
    const present = !isLive && names.every((name) => places.has(name)) ? [] : read();
    return names.map((name, k) => {
      if (isLive?.(present[k])) places.delete(name);
      else if (this.isRecording && !places.has(name))
        places.set(name, { owner: fn, name, isVariable: true, value: present[k] });
      return places.has(name) ? places.get(name)!.value : present[k];
    });
  }

  /** For a data property. Elements and lengths are data, and the dispatcher itself replaces `Math.random`. */
  field(owner: object, name: Name, value: unknown): unknown {
    const known = this.objects.get(owner)?.get(name);
    if (known) return known.value;
    if (this.isRecording && !Array.isArray(owner) && owner !== Math)
      entryOf(this.objects, owner, () => new Map<Name, Place>()).set(name, { owner, name, isVariable: false, value });
    return value;
  }

  /** For all variables of this name. */
  leaveLive(name: string): void {
    for (const { places } of this.closures.values()) places.delete(name);
  }

  forgetFields(): void {
    this.objects.clear();
  }

  /** After a call that may have written anything. */
  forgetChanged(): void {
    for (const [place, value] of this.presentValues()) {
      const { owner, name, isVariable } = place;
      if (!isSame(value, place.value) && (!isVariable || mayBeSetByCall(owner as AnyFunction, name as string)))
        this.forget(place);
    }
  }

  forgetWrittenBy(claim: Claim): void {
    for (const place of this.places()) {
      const { owner, name, isVariable, value } = place;
      if (
        isVariable ? claim.writesVariable(owner as AnyFunction, name as string, value) : claim.writesField(owner, name)
      )
        this.forget(place);
    }
  }

  /**
   * Runs the user's code in V8. `body` lends its variables to helpers that are not called. A function can have only one
   * breakpoint, so the compiler's `wishes` are obtained together with the snapshot's own.
   */
  inV8(run: () => void, body: AnyFunction, wishes: readonly Wish[] = []): void {
    if (this.isRunning) return run();
    if (!this.isInV8) {
      this.isInV8 = true;
      this.changed ??= new Map(this.presentValues().filter(([place, value]) => !isSame(place.value, value)));
      this.swapIn();
    }
    if (wishes.length === 0 && (this.swapped.size === this.changed!.size || this.tries++ >= MOST_TRIES)) return run();
    const own = [...this.changed!.keys()]
      .filter((place) => place.isVariable && !this.swapped.has(place))
      .map(({ owner, name }) => ({ fn: owner, name }) as Wish);
    this.isRunning = true;
    try {
      obtain([...wishes, ...own], run, [body], () => this.swapIn());
    } finally {
      this.isRunning = false;
    }
  }

  /** Gives the program its values back, and notes what the items have written. */
  leaveV8(): void {
    if (!this.isInV8) return;
    this.isInV8 = false;
    const changed = this.changed!;
    for (const [place, value] of this.presentValues()) {
      if (isSame(value, place.value) || (changed.has(place) && isSame(value, changed.get(place)))) {
        if (this.swapped.has(place)) write(place, changed.get(place));
      } else this.forget(place);
    }
    this.swapped.clear();
  }

  suspend(): void {
    this.leaveV8();
    this.changed = undefined;
  }

  close(): void {
    if (this.swapped.size > 0) this.leaveV8();
  }

  private swapIn(): void {
    for (const place of this.changed!.keys())
      if (!this.swapped.has(place) && write(place, place.value)) this.swapped.add(place);
  }

  private places(): Place[] {
    const groups = [...[...this.closures.values()].map(({ places }) => places), ...this.objects.values()];
    return groups.flatMap((places) => [...places.values()]);
  }

  private presentValues(): (readonly [Place, unknown])[] {
    const variables = [...this.closures].flatMap(([fn, { names, places }]) => {
      const values = places.size > 0 ? readVariables(fn, names) : [];
      return names.flatMap((name, k) => (places.has(name) ? [[places.get(name)!, values[k]] as const] : []));
    });
    const fields = [...this.objects.values()].flatMap((places) => [...places.values()]);
    const read = ({ owner, name }: Place): unknown => Object.getOwnPropertyDescriptor(owner, name)?.value;
    return [...variables, ...fields.map((place) => [place, read(place)] as const)];
  }

  private forget(place: Place): void {
    const { owner, name, isVariable } = place;
    (isVariable ? this.closures.get(owner as AnyFunction)!.places : this.objects.get(owner)!).delete(name);
    this.changed?.delete(place);
  }
}

function write({ owner, name, isVariable }: Place, value: unknown): boolean {
  if (!isVariable)
    return Object.getOwnPropertyDescriptor(owner, name)?.writable === true && Reflect.set(owner, name, value);
  const binding = bindingOf(owner as AnyFunction, name as string);
  binding?.set(value);
  return Boolean(binding);
}
