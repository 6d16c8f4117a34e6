/** The defaults of this thread, from `configure` and the environment. */
import { addon } from '../addon';
import { KernelError } from '../errors';
import { aBoolean, aThreadCount, checkFields, oneOf, type Check, type Checks } from './checks';
import { findGpu, hasGpu } from './gpu/device';
import { machine, SIMD_LEVELS, type Simd } from './machine';

export interface Settings {
  /** The default is every core that affinity and quotas allow. */
  threads?: number;
  executor?: 'pool' | 'openmp';
  device?: 'cpu' | 'gpu' | 'auto';
  /** Whether a hot loop that stays in V8, or runs in order, gives a process warning. */
  warnings?: boolean;
  /** A lower vector level than the machine's best. */
  simd?: Simd;
}

function available<T>(check: Check<T>, lack: (value: T) => string | false): Check<T> {
  return (name, value) => {
    const checked = check(name, value);
    const problem = lack(checked);
    if (problem) throw new KernelError('ERR_KERNEL_UNAVAILABLE', `${name} is '${checked}', but ${problem}`);
    return checked;
  };
}

export const SETTING_CHECKS: Checks<Settings> = {
  threads: aThreadCount,
  executor: available(
    oneOf(['pool', 'openmp']),
    (executor) =>
      executor === 'openmp' && !addon().hasOpenMp() && "there is no OpenMP runtime. Install libgomp, or use 'pool'",
  ),
  device: available(
    oneOf(['cpu', 'gpu', 'auto']),
    (device) => device === 'gpu' && !hasGpu() && `${findGpu() as string}. Use 'auto', which falls back on the CPU`,
  ),
  warnings: aBoolean,
  simd: available(
    oneOf(SIMD_LEVELS),
    (level) =>
      !machine().levels.includes(level) && `this CPU runs only ${machine().levels.join(', ')}. Use one of those`,
  ),
};

const SWITCHES = new Map([
  ['0', false],
  ['false', false],
  ['1', true],
  ['true', true],
]);

function fromEnvironment(): Settings {
  const entries = Object.entries(SETTING_CHECKS).flatMap(([key, check]) => {
    const name = `ABREAST_${key.toUpperCase()}`;
    const text = process.env[name]?.trim();
    if (!text) return [];
    const value =
      key === 'threads' && /^\d+$/.test(text) ? Number(text) : key === 'warnings' ? (SWITCHES.get(text) ?? text) : text;
    return [[key, check(name, value)]];
  });
  return Object.fromEntries(entries) as Settings;
}

let current: Settings | undefined;

export function settings(): Readonly<Settings> {
  return (current ??= fromEnvironment());
}

/** Changes the defaults. A key that is given as `undefined` goes back to what it was at the start. */
export function configure(changes: Settings): void {
  const checked = checkFields('settings', changes, SETTING_CHECKS);
  const kept = Object.entries(settings()).filter(([key]) => !(key in changes));
  current = { ...fromEnvironment(), ...Object.fromEntries(kept), ...checked };
}
