/** What the library needs beyond JavaScript. The compiler has an operation for each; here they are for V8. */
export interface Primitives {
  /** The sign, the exponent and the top 20 bits of the fraction, as an int32. */
  highWord(x: number): number;
  /** The low 32 bits of the fraction, as an int32. */
  lowWord(x: number): number;
  /** Both words are taken modulo 2^32. */
  fromWords(high: number, low: number): number;
  /** `Math[name]` by V8's own routine, one lane at a time. Where that cannot be reached, the item goes to V8. */
  inV8(name: string, x: number, y?: number): number;
}

const bits = new DataView(new ArrayBuffer(8));

export const WORDS: Omit<Primitives, 'inV8'> = {
  highWord(x) {
    bits.setFloat64(0, x);
    return bits.getInt32(0);
  },
  lowWord(x) {
    bits.setFloat64(0, x);
    return bits.getInt32(4);
  },
  fromWords(high, low) {
    bits.setInt32(0, high);
    bits.setInt32(4, low);
    return bits.getFloat64(0);
  },
};
