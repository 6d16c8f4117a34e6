// The task stepper's formulae in plain TypeScript, as an oracle for the native one.

export interface Step {
  index: number;
  ncreate: number;
}

export class ReferenceStepper {
  cursor = 0;
  private claims = 0;
  private readonly fanOut: number;

  constructor(
    private readonly workers: number,
    private readonly length: number,
    private readonly chunk: number,
  ) {
    const log2 = Math.floor(Math.log2(workers));
    this.fanOut = log2 < 2 ? log2 + 1 : log2;
  }

  start(): Step {
    this.cursor = this.length % this.chunk;
    this.claims = 0;
    return { index: this.cursor, ncreate: this.length >= this.chunk ? 1 : 0 };
  }

  next(): Step {
    const { workers, fanOut, cursor: index } = this;
    const left = Math.floor(this.length / this.chunk) - this.claims;
    const waiting = Math.min((fanOut - 1) * this.claims + 1, left, workers);
    this.cursor += this.chunk;
    this.claims++;
    return { index, ncreate: Math.min(fanOut, Math.min(left, workers + 1) - waiting) };
  }
}
