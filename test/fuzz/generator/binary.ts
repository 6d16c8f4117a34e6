/** `Atomics`, `DataView`, `Buffer` and the methods of typed arrays. Each item owns 8 bytes of `sink` and 4 of `chunks`. */
import { bigint } from './bigints';
import { number } from './numbers';
import type { Scope } from './scope';

const VIEWED = ['Int32', 'Uint8', 'Int8', 'Int16', 'Uint16', 'Uint32', 'Float32', 'Float64'];
const BUFFERED = ['UInt8', 'Int8', 'UInt16LE', 'Int16BE', 'UInt32BE', 'Int32LE', 'FloatLE', 'DoubleBE'];
const UPDATES = ['add', 'sub', 'and', 'or', 'xor', 'exchange', 'store'];

const endian = ({ draw }: Scope): string => draw.pick(['', ', true', ', false', ', flag', ', i & 1']);

function offset(scope: Scope): string {
  const { draw, kernel } = scope;
  return draw.oneOf(
    [4, () => draw.pick(['i * 8', 'i', 'i * 4 + 1', '3', 'i * 2'])],
    [1, () => `${number(scope)} & 7`],
    [kernel.features.throws && 1, () => draw.pick(['i * 9', 'i - 1', 'i / 2', 'u'])],
  );
}

function atomic(scope: Scope): string {
  const { draw, kernel } = scope;
  const index = draw.oneOf(
    [2, () => draw.pick(['0', 'i & 15', 'i'])],
    [1, () => `${number(scope)} & 15`],
    [kernel.features.throws && 1, () => draw.pick(['i * 2', 'd', 'i / 2'])],
  );
  return draw.oneOf(
    [3, () => `Atomics.add(atoms, ${index}, ${draw.chance(0.5) ? number(scope) : 1})`],
    [4, () => `Atomics.${draw.pick(UPDATES)}(atoms, ${index}, ${number(scope)})`],
    [1, () => `Atomics.load(atoms, ${index})`],
    [1, () => `Atomics.compareExchange(atoms, ${index}, ${draw.chance(0.5) ? number(scope) : 0}, ${number(scope)})`],
  );
}

/** The start and the end of the item's own part of `chunks`, or nearly. */
function part({ draw, kernel }: Scope): string {
  const stray = kernel.features.dependent && draw.chance(0.5);
  return draw.pick(
    stray ? ['i * 4, i * 4 + 5', '-3', 'i, i + 2', 'd, m'] : ['i * 4, i * 4 + 4', 'i * 4 + 1, i * 4 + 3'],
  );
}

export function binaryNumber(scope: Scope): string {
  const { draw } = scope;
  return draw.oneOf(
    [4, () => `source.get${draw.pick(VIEWED)}(${offset(scope)}${endian(scope)})`],
    [2, () => `buffer.read${draw.pick(BUFFERED)}(${offset(scope)})`],
    [0.5, () => `Number(source.getBig${draw.pick(['Int', 'Uint'])}64(${offset(scope)}${endian(scope)}) >> 20n)`],
    [1, () => `sink.get${draw.pick(VIEWED)}(i * 8${endian(scope)})`],
    [2, () => `chunks.subarray(${part(scope)})${draw.pick(['[0]', '[1]', '[3]', '.length', '[i & 3]', '[-1]'])}`],
    [0.5, () => atomic(scope)],
  );
}

export function binaryStatement(outer: Scope): string {
  const scope = { ...outer, depth: 1 };
  const { draw, kernel } = scope;
  const setter = (type: string): string => {
    // The bytes of a NaN are not promised.
    const value = `${number(scope)}${type.startsWith('Float') ? ' || 0' : ''}`;
    return `sink.set${type}(i * 8${draw.pick(['', '', ' + 1', ' + 4'])}, ${value}${endian(scope)});`;
  };
  return draw.oneOf(
    [4, () => `${atomic(scope)};`],
    [3, () => setter(draw.pick(VIEWED))],
    [kernel.features.bigints && 3, () => `sink.setBigInt64(i * 8, ${bigint(scope)}${endian(scope)});`],
    [
      1,
      () =>
        `buffer.write${draw.pick(['UInt8', 'UInt16BE', 'Int32LE'])}(${number(scope)} & ${draw.pick([255, 255, 511])}, i * 8);`,
    ],
    [2, () => `chunks.fill(${number(scope)}, ${part(scope)});`],
    [1, () => `chunks.set([${number(scope)}, ${number(scope)}], i * 4 + ${draw.below(4)});`],
    [
      1,
      () =>
        `chunks.set(${draw.pick(['scratch', 'chunks.subarray(i * 4 + 1, i * 4 + 4)', 'buffer.subarray(i, i + 3)'])}, i * 4);`,
    ],
    [1, () => `chunks.copyWithin(i * 4${draw.pick(['', ' + 1', ' + 2'])}, ${part(scope)});`],
    [1.5, () => `chunks.subarray(${part(scope)})[${draw.pick(['0', '1', '3', 'i & 7'])}] = ${number(scope)};`],
  );
}
