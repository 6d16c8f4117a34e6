/** The machine to compile for. */
export interface Target {
  readonly triple: string;
  readonly cpu: string;
  readonly features: string;
  /** Each of a GPU's threads is one lane. */
  readonly isGpu?: boolean;
  readonly vectorBits: 128 | 256 | 512;
  readonly fma: boolean;
  /** The size of the smallest element that a masked load or store can take or leave. */
  readonly maskedBytes: number;
  readonly gathers: boolean;
  /** The least size of the elements that one instruction picks from two registers of 512 bits, if it can. */
  readonly permutedBytes?: number;
  /** It multiplies 64-bit integers in vectors, and converts them to and from doubles. */
  readonly wideIntegers: boolean;
}
