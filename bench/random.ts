/** Test data from a fixed seed (Marsaglia's xorshift32). */
export class Random {
  private state = 0x2545f491;

  /** A number in [low, high). */
  between(low: number, high: number): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return low + ((high - low) * (this.state >>> 0)) / 2 ** 32;
  }

  /** Fills `array` from [low, high), and returns it. An integer array truncates. */
  fill<T extends { length: number; [index: number]: number }>(array: T, low: number, high: number): T {
    for (let i = 0; i < array.length; i++) array[i] = this.between(low, high);
    return array;
  }
}
