const FIRST_BITS = 10;
/** 2^32 over the golden ratio, for Knuth's multiplicative hashing. */
const SPREAD = 0x9e3779b9;

/** Objects by identity, a whole number. A `Map` would take more of V8's heap than small objects, and holds only 2^24. */
export class Identities {
  private readonly objects: unknown[] = [];
  private bits = FIRST_BITS;
  /** Pairs of an identity and its object's index plus one, or zeros. Under half of them are in use. */
  private slots = new Float64Array(2 << FIRST_BITS);

  get(identity: number): unknown {
    const found = this.slots[this.slotOf(identity) + 1];
    return found > 0 ? this.objects[found - 1] : undefined;
  }

  add(identity: number, object: unknown): unknown {
    this.put(identity, this.objects.push(object));
    if (4 * this.objects.length > this.slots.length) this.grow();
    return object;
  }

  private put(identity: number, ordinal: number): void {
    const slot = this.slotOf(identity);
    this.slots[slot] = identity;
    this.slots[slot + 1] = ordinal;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Float64Array(2 * old.length);
    this.bits++;
    for (let k = 0; k < old.length; k += 2) if (old[k + 1] > 0) this.put(old[k], old[k + 1]);
  }

  private slotOf(identity: number): number {
    const { slots } = this;
    // An identity has its item in the bits from 20 on.
    const mixed = Math.imul(identity, SPREAD) ^ (identity / 2 ** 20);
    let slot = 2 * (Math.imul(mixed, SPREAD) >>> (32 - this.bits));
    while (slots[slot + 1] > 0 && slots[slot] !== identity) slot = (slot + 2) & (slots.length - 1);
    return slot;
  }
}
