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
  /** It picks bytes from a table in registers. */
  readonly permutesBytes?: boolean;
  /** It multiplies 64-bit integers in vectors, and converts them to and from doubles. */
  readonly wideIntegers: boolean;
}
