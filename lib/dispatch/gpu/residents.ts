/**
 * `toDevice`. The user holds a proxy, whose target is a host copy that is brought up to date when V8 or a CPU kernel
 * touches it. That copy has a prototype of its own, so compiled code sees the same few properties as V8 does.
 */
import { inspect } from 'node:util';
import { addon, type GpuMemory } from '../../addon';
import { invalidType, KernelError, outOfRange } from '../../errors';
import { arrayClassOf, byteLengthOf, lengthGetter, lengthOf, newTypedArray, type TypedArray } from '../intrinsics';
import type { Steps } from '../steps';
import type * as Couriers from './courier';
import { hasGpu } from './device';

export interface DeviceArray<A extends TypedArray = TypedArray> extends Disposable {
  readonly length: number;
  [index: number]: A[number];
  /** A new typed array with the present values. */
  read(): A;
  /** Replaces the values from the first on. */
  write(values: ArrayLike<A[number]>): void;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- only a machine with a GPU needs it
const couriers = (): typeof Couriers => require('./courier') as typeof Couriers;

/** By proxy, and by host copy. */
const residents = new WeakMap<object, Resident>();
const { set: setElements } = Object.getPrototypeOf(Int8Array.prototype) as Int8Array;
let hasMadeAny = false;

export const mayHaveResidents = (): boolean => hasMadeAny;

export function residentOf(value: unknown): Resident | undefined {
  return hasMadeAny ? residents.get(value as object) : undefined;
}

/** The typed array behind a device array, for its class and length. Any other object is itself. */
export const hostSideOf = <T extends object>(array: T): T => (residentOf(array)?.host as T | undefined) ?? array;

function residentBehind(array: unknown): Resident {
  const resident = residentOf(array);
  if (!resident) throw invalidType('this', 'an array from toDevice', array);
  return resident;
}

const PROTOTYPE: object = Object.defineProperties(
  {
    read(this: unknown) {
      return residentBehind(this).read();
    },
    write(this: unknown, values: unknown) {
      residentBehind(this).write(values);
    },
    [Symbol.dispose](this: unknown) {
      residentBehind(this).dispose();
    },
    [inspect.custom](this: unknown) {
      const { host, isDisposed } = residentBehind(this);
      return `DeviceArray<${arrayClassOf(host)}>(${isDisposed ? 'disposed' : lengthOf(host)})`;
    },
  },
  { length: { get: lengthGetter } },
);

const isElement = (key: string | symbol): boolean => typeof key === 'string' && key.charCodeAt(0) <= 57;

export class Resident {
  readonly host: TypedArray;
  readonly proxy: DeviceArray;
  isDisposed = false;
  private memory: GpuMemory | undefined;
  /** The sides whose copy is up to date. */
  private current: 'host' | 'gpu' | 'both' = 'host';
  /** Tells a call whether anything has written the array during its breaks. */
  private edits = 0;
  /** That of the last call to write it on the GPU, whose kernel may outlive it if it was given up. */
  private writer: Couriers.Courier | undefined;

  /** Its elements are zero. */
  constructor(arrayClass: string, length: number) {
    this.host = Object.setPrototypeOf(newTypedArray(arrayClass, length), PROTOTYPE) as TypedArray;
    this.proxy = new Proxy(this.host, {
      get: (host, key) => (isElement(key) && this.useOnHost(false), Reflect.get(host, key)),
      set: (host, key, value) => (this.useOnHost(true), Reflect.set(host, key, value)),
      getOwnPropertyDescriptor: (host, key) => (this.useOnHost(false), Reflect.getOwnPropertyDescriptor(host, key)),
      defineProperty: (host, key, given) => (this.useOnHost(true), Reflect.defineProperty(host, key, given)),
    }) as unknown as DeviceArray;
    if (hasGpu()) {
      this.memory = couriers().allocate(4 * this.words);
      const remedy = 'Dispose of other device arrays, or pass an ordinary typed array, which is streamed.';
      if (!this.memory)
        throw new KernelError(
          'ERR_KERNEL_OUT_OF_MEMORY',
          `The GPU has no room for ${byteLengthOf(this.host)} bytes. ${remedy}`,
        );
    }
    residents.set(this.host, this).set(this.proxy, this);
    hasMadeAny = true;
  }

  /** On the GPU. */
  get address(): number {
    this.assertLive();
    return this.memory!.address;
  }

  get isOnGpu(): boolean {
    return this.current !== 'host' && (this.writer?.hasStopped(0) ?? true);
  }

  private get words(): number {
    return Math.ceil(byteLengthOf(this.host) / 4);
  }

  /** A kernel does this as it ends, well or badly, since the other side may have taken a copy during a break. */
  noteWritten(side: 'host' | 'gpu', writer = this.writer): void {
    this.current = side;
    this.writer = writer;
    this.edits++;
  }

  useOnHost(writes: boolean): void {
    this.assertLive();
    if (this.current === 'gpu') {
      this.copyOut(this.host);
      this.current = 'both';
    }
    if (writes) this.noteWritten('host');
  }

  *useOnGpu(courier: Couriers.Courier): Steps {
    yield* courier.after(this.writer);
    if (this.current !== 'host') return;
    const { edits, host, words } = this;
    if (edits === 0 && words > 0) courier.queue.fill(this.address, 0, words);
    else {
      for (const step of courier.upload(this.address, addon().addressOf(host), byteLengthOf(host))) {
        yield step;
        this.assertLive();
        if (this.current !== 'host') break;
      }
    }
    // Other calls have other queues, which would not wait for this upload.
    yield* courier.settle();
    if (this.edits === edits) this.current = 'both';
  }

  read(): TypedArray {
    this.assertLive();
    const copy = newTypedArray(arrayClassOf(this.host)!, lengthOf(this.host));
    if (this.current === 'gpu') this.copyOut(copy);
    else Reflect.apply(setElements, copy, [this.host]);
    return copy;
  }

  write(given: unknown): void {
    this.assertLive();
    const values = residentOf(given)?.read() ?? given;
    const isTyped = ArrayBuffer.isView(values) && arrayClassOf(values) !== undefined;
    if (!isTyped && !Array.isArray(values)) throw invalidType('values', 'an array or a typed array', values);
    const [count, room] = [isTyped ? lengthOf(values) : (values as unknown[]).length, lengthOf(this.host)];
    if (count > room) throw outOfRange('values.length', `at most ${room}`, count);
    if (this.memory && count === room && arrayClassOf(values) === arrayClassOf(this.host)) {
      // The host copy's pages stay untouched, and cost nothing.
      const { address, writer } = this;
      couriers().Courier.atOnce(function* (courier) {
        yield* courier.after(writer);
        yield* courier.upload(address, addon().addressOf(values as TypedArray), byteLengthOf(values));
        yield* courier.settle();
      });
      this.noteWritten('gpu');
    } else if (count > 0) {
      this.useOnHost(true);
      Reflect.apply(setElements, this.host, [values]);
    }
  }

  dispose(): void {
    this.isDisposed = true;
    this.memory?.free();
  }

  assertLive(): void {
    if (this.isDisposed)
      throw new KernelError(
        'ERR_KERNEL_DETACHED',
        'The device array has been disposed of. Make another with toDevice.',
      );
  }

  private copyOut(into: TypedArray): void {
    const { address, writer } = this;
    addon().adviseHugePages(into);
    couriers().Courier.atOnce(function* (courier) {
      yield* courier.after(writer);
      courier.download(addon().addressOf(into), address, byteLengthOf(into));
      yield* courier.settle();
    });
  }
}

/** A copy of `array` that stays on the GPU from call to call. With no GPU it is host memory. */
export function toDevice<A extends TypedArray>(array: A): DeviceArray<A> {
  const arrayClass = ArrayBuffer.isView(array) ? arrayClassOf(array) : undefined;
  if (!arrayClass || arrayClass === 'Float16Array')
    throw invalidType('array', 'a typed array of integers, float32s or float64s', array);
  const resident = new Resident(arrayClass, lengthOf(array));
  resident.write(array);
  return resident.proxy as DeviceArray<A>;
}
