// Turns what a kernel needs into the least time it could take, at rates that rates.cpp reaches on this machine.
import { total, type Needs } from '../kernel';
import { buildProgram, compilerVersion } from './openmp';
import { runTwin, type Effort } from './runner';
import { runnerFile } from './tools';

export interface Bound {
  by: 'bandwidth' | 'divider' | 'issue width' | 'latency';
  ms: number;
}

const NEAREST_CACHE_BYTES = 2 ** 14;
/** Past every cache, so that more would move at the same rate. */
const MOST_BYTES = 2 ** 29;
const NEAR_ONE = 1.0000001;

/** Each probe's arguments. The count comes first, and takes a few milliseconds. */
const PROBES = {
  divisions: [2e7, NEAR_ONE],
  roots: [1e7, NEAR_ONE],
  doubleOperations: [4e8, NEAR_ONE],
  integerOperations: [8e8, 12345],
  dependentSteps: [4e6, NEAR_ONE],
};

const powerOfTwoBelow = (value: number) => 2 ** Math.floor(Math.log2(value));

export class Rates {
  /** How many of each thing the machine does in a nanosecond. Each is measured when it is first needed. */
  readonly measured: Record<string, number> = {};
  private readonly program = buildProgram('rates', [runnerFile('rates.cpp')]);

  private constructor(private readonly effort: Effort) {}

  /** Nothing without a C++ compiler. */
  static find(effort: Effort): Rates | undefined {
    return compilerVersion() ? new Rates({ ...effort, ms: effort.ms / 2 }) : undefined;
  }

  /** The resources work at the same time, so the busiest one sets the bound. */
  boundOf(needs: Needs): Bound {
    const cost = (...probes: (keyof typeof PROBES)[]) =>
      total(probes.map((probe) => this.time(needs[probe], probe, PROBES[probe])));
    const footprint = Math.min(powerOfTwoBelow(needs.bytes ?? 1), MOST_BYTES);
    const moving = (probe: string) => this.time(needs.bytes, probe, [footprint], footprint);
    const table = powerOfTwoBelow(needs.tableBytes ?? NEAREST_CACHE_BYTES);
    const bounds: Bound[] = [
      { by: 'bandwidth', ms: Math.min(moving('readMemory'), moving('copyMemory')) },
      { by: 'divider', ms: cost('divisions', 'roots') },
      { by: 'issue width', ms: cost('doubleOperations', 'integerOperations') },
      { by: 'latency', ms: cost('dependentSteps') },
      { by: 'latency', ms: this.time(needs.scatteredLoads, 'scatteredLoads', [1e7, table], table) },
    ];
    return bounds.reduce((a, b) => (b.ms > a.ms ? b : a));
  }

  private time(amount: number | undefined, probe: string, inputs: number[], withinBytes?: number): number {
    if (!amount) return 0;
    const key = withinBytes ? `${probe} in ${withinBytes / 1024} KiB` : probe;
    this.measured[key] ??= inputs[0] / runTwin([this.program], probe, { inputs, outputs: [] }, this.effort).ms / 1e6;
    return amount / this.measured[key] / 1e6;
  }
}
