/** `device: 'auto'`. A loop starts on the CPU, and tries the GPU once the CPU has had several times what that costs. */
import type { Job } from '../job';
import type { Loop } from '../loop';
import { machine } from '../machine';
import { settings } from '../settings';
import { hasAskedForGpu, hasGpu } from './device';

/** In milliseconds: starting the driver, and compiling and loading one kernel. */
const START_UP_TIME = 400;
const COMPILE_TIME = 100;
const PATIENCE = 4;
/** A call that the CPU ends sooner cannot gain. */
const SHORTEST_CALL = 0.1;
/** About how many times faster than V8 one core's compiled code is. */
const USUAL_SPEED_UP = 8;
/** The device that lost gets another try after the other has had this many times what that would cost. */
const RETRY_AFTER = 50;

export const deviceOf = ({ options }: Loop): 'cpu' | 'gpu' | 'auto' => options.device ?? settings().device ?? 'cpu';

/** What one body's calls have cost on each device, in milliseconds. */
export class Devices {
  private cpuTimePerItem = 0;
  private gpuTimePerItem = 0;
  /** Spent on the CPU since the GPU was last tried. */
  private credit = 0;

  /** The time that the CPU would take, if the GPU is to be tried instead. */
  choose({ loop }: Job, from: number, timeInV8: number): number | undefined {
    const items = loop.total - from;
    const guess = timeInV8 < Infinity ? timeInV8 / USUAL_SPEED_UP / machine().cores : 0;
    const onCpu = this.cpuTimePerItem * items || guess;
    if (onCpu < SHORTEST_CALL) return undefined;
    const onGpu = this.gpuTimePerItem * items;
    const price = onGpu > 0 ? RETRY_AFTER * onGpu : PATIENCE * (COMPILE_TIME + (hasAskedForGpu() ? 0 : START_UP_TIME));
    return ((onGpu > 0 && onGpu < onCpu) || this.credit + onCpu > price) && hasGpu() ? onCpu : undefined;
  }

  noteCpu(items: number, time: number): void {
    this.cpuTimePerItem = time / items;
    this.credit += time;
  }

  /** The first call also pays for pinned memory, so it only earns a second. */
  noteGpu(items: number, time: number): void {
    const isFirst = this.gpuTimePerItem === 0;
    this.gpuTimePerItem = isFirst ? Number.MIN_VALUE : time / items;
    this.credit = 0;
  }

  /** The GPU turned the loop down. */
  noteRefusal(): void {
    this.gpuTimePerItem = Math.max(this.cpuTimePerItem, Number.MIN_VALUE) * 2;
    this.credit = 0;
  }
}
