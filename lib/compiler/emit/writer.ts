/**
 * The syntax of LLVM IR. Pointers are spelt with their types: LLVM 14 needs that, as its optimiser crashes on opaque
 * pointers, and later versions read `T*` as `ptr`.
 */
import { bitsOf, isFloat, type Constant, type Type } from '../ir/ir';
import { tooLarge } from '../obstacle';

/** An LLVM value with its LLVM type. */
export interface Operand {
  readonly type: string;
  readonly name: string;
}

export function typed({ type, name }: Operand): string {
  return `${type} ${name}`;
}

export function scalarType(type: Type): string {
  return isFloat(type) ? (type === 'f32' ? 'float' : 'double') : `i${bitsOf(type)}`;
}

export function vectorType(width: number, element: string): string {
  return `<${width} x ${element}>`;
}

export function widthOf(type: string): number | undefined {
  return type.startsWith('<') && type.endsWith('>') ? parseInt(type.slice(1)) : undefined;
}

export function elementOf(type: string): string {
  return widthOf(type) ? type.slice(type.indexOf('x ') + 2, -1) : type;
}

/** A scalar or a vector as `like` is, but of another element. */
export function shapedLike(like: string, element: string): string {
  const width = widthOf(like);
  return width ? vectorType(width, element) : element;
}

/** How a type is spelt in the name of an intrinsic. */
function mangled(type: string): string {
  if (type.endsWith('*')) return `p0${mangled(type.slice(0, -1))}`;
  const width = widthOf(type);
  if (width) return `v${width}${mangled(elementOf(type))}`;
  return type === 'double' ? 'f64' : type === 'float' ? 'f32' : type;
}

const bytes = new DataView(new ArrayBuffer(8));

export function constant(type: string, value: Constant): Operand {
  if (type !== 'double' && type !== 'float') return { type, name: String(value) };
  bytes.setFloat64(0, Number(value));
  const bits = Number.isNaN(value) ? 0x7ff8n << 48n : bytes.getBigUint64(0);
  return { type, name: `0x${bits.toString(16).padStart(16, '0')}` };
}

export function constants(element: string, values: readonly (Constant | 'undef')[]): Operand {
  return {
    type: vectorType(values.length, element),
    name: `<${values.map((value) => `${element} ${value}`).join(', ')}>`,
  };
}

export function zero(type: string): Operand {
  return { type, name: 'zeroinitializer' };
}

export function undefinedOf(type: string): Operand {
  return { type, name: 'undef' };
}

const WEIGHTS = { likely: 'i32 1000, i32 1', rare: 'i32 1, i32 1000' };

/** LLVM's time grows with the square of this. The largest kernel of test/packages.test.ts has a fifth as many. */
const MOST_LINES = 50_000;

/** Writes the body of one function, and collects what the module needs for it. */
export class Writer {
  private readonly entry: string[] = [];
  private lines: string[] = [];
  private readonly kept = new Set<string>();
  private readonly declarations = new Set<string>();
  private readonly nodes = new Map<string, string>();
  private count = 0;

  emit(instruction: string): void {
    if (this.lines.length > MOST_LINES) throw tooLarge(`compiles to over ${MOST_LINES} instructions`);
    this.lines.push(`  ${instruction}`);
  }

  assign(type: string, instruction: string): Operand {
    const name = `%v${this.count++}`;
    this.emit(`${name} = ${instruction}`);
    return { type, name };
  }

  /** `opcode` may carry flags. A number for `b` is a constant of a's type. */
  binary(opcode: string, a: Operand, b: Operand | number): Operand {
    return this.assign(a.type, `${opcode} ${typed(a)}, ${this.like(a, b).name}`);
  }

  compare(predicate: string, a: Operand, b: Operand | number): Operand {
    return { ...this.binary(predicate, a, b), type: shapedLike(a.type, 'i1') };
  }

  select(condition: Operand, yes: Operand, no: Operand | number): Operand {
    return this.assign(yes.type, `select ${typed(condition)}, ${typed(yes)}, ${typed(this.like(yes, no))}`);
  }

  /** Converts each element. */
  cast(opcode: string, from: Operand, element: string): Operand {
    return this.reinterpret(from, shapedLike(from.type, element), opcode);
  }

  reinterpret(from: Operand, type: string, opcode = 'bitcast'): Operand {
    return from.type === type ? from : this.assign(type, `${opcode} ${typed(from)} to ${type}`);
  }

  extract(vector: Operand, lane: Operand | number): Operand {
    return this.assign(
      elementOf(vector.type),
      `extractelement ${typed(vector)}, ${typed(this.like(zero('i32'), lane))}`,
    );
  }

  insert(vector: Operand, element: Operand, lane: Operand | number): Operand {
    return this.assign(
      vector.type,
      `insertelement ${typed(vector)}, ${typed(element)}, ${typed(this.like(zero('i32'), lane))}`,
    );
  }

  splat(scalar: Operand, width: number): Operand {
    const type = vectorType(width, scalar.type);
    const first = this.insert(undefinedOf(type), scalar, 0);
    return this.assign(
      type,
      `shufflevector ${typed(first)}, ${type} undef, ${vectorType(width, 'i32')} zeroinitializer`,
    );
  }

  shuffle(a: Operand, b: Operand, picks: readonly (number | 'undef')[]): Operand {
    const type = vectorType(picks.length, elementOf(a.type));
    return this.assign(type, `shufflevector ${typed(a)}, ${typed(b)}, ${typed(constants('i32', picks))}`);
  }

  /** Calls an intrinsic. `overloads` are the types that its name spells out. */
  intrinsic(name: string, result: string, args: readonly Operand[], overloads = [result], suffix = ''): Operand {
    const callee = `@llvm.${[name, ...overloads.map(mangled)].join('.')}`;
    this.declarations.add(`declare ${result} ${callee}(${args.map(({ type }) => type).join(', ')})`);
    return this.call(callee, result, args, suffix);
  }

  call(callee: string, result: string, args: readonly Operand[], suffix = ''): Operand {
    const instruction = `call ${result} ${callee}(${args.map(typed).join(', ')})${suffix}`;
    if (result !== 'void') return this.assign(result, instruction);
    this.emit(instruction);
    return undefinedOf(result);
  }

  /** Adds a whole function, or a declaration, to the module, once. */
  define(text: string): void {
    this.declarations.add(text);
  }

  /** Keeps a declaration that nothing calls yet. */
  keep(typedName: string): void {
    this.kept.add(`i8* bitcast (${typedName} to i8*)`);
  }

  /** The address `index` elements on. A vector of indices gives a vector of addresses. */
  offset(pointer: Operand, index: Operand | number): Operand {
    const by = typeof index === 'number' ? constant('i64', index) : index;
    const instruction = `getelementptr ${pointer.type.slice(0, -1)}, ${typed(pointer)}, ${typed(by)}`;
    return this.assign(shapedLike(by.type, pointer.type), instruction);
  }

  load(pointer: Operand, suffix = ''): Operand {
    const type = pointer.type.slice(0, -1);
    return this.assign(type, `load ${type}, ${typed(pointer)}${suffix}`);
  }

  store(value: Operand, pointer: Operand, suffix = ''): void {
    this.emit(`store ${typed(value)}, ${typed(pointer)}${suffix}`);
  }

  /** Writes straight-line code at the top of the function. */
  onEntry<T>(fill: () => T): T {
    const { lines } = this;
    this.lines = this.entry;
    const result = fill();
    this.lines = lines;
    return result;
  }

  /** A variable. LLVM turns these into SSA values. */
  variable(type: string, initial?: Operand): Operand {
    const pointer = this.onEntry(() => this.assign(`${type}*`, `alloca ${type}`));
    if (initial) this.store(initial, pointer);
    return pointer;
  }

  label(hint: string): string {
    return `${hint}${this.count++}`;
  }

  place(label: string): void {
    this.lines.push(`${label}:`);
  }

  jump(label: string, suffix = ''): void {
    this.emit(`br label %${label}${suffix}`);
  }

  /** Jumps if the condition is `truth`, and otherwise goes on. */
  jumpIf(condition: Operand, truth: boolean, label: string, suffix = ''): void {
    const next = this.label('next');
    this.emit(`br ${typed(condition)}, label %${truth ? label : next}, label %${truth ? next : label}${suffix}`);
    this.place(next);
  }

  /** `fill` must end in a jump of its own if it does not join. */
  when(
    condition: Operand,
    fill: () => void,
    { joins = true, odds }: { joins?: boolean; odds?: keyof typeof WEIGHTS } = {},
  ): void {
    const end = this.label('end');
    this.jumpIf(condition, false, end, odds && `, !prof ${this.metadata(`!{!"branch_weights", ${WEIGHTS[odds]}}`)}`);
    fill();
    if (joins) this.jump(end);
    this.place(end);
  }

  /** Repeats `fill` for as long as `test` gives true. */
  repeat(hint: string, test: () => Operand, fill: () => void, suffix = ''): void {
    const [head, end] = [this.label(hint), this.label('end')];
    this.jump(head);
    this.place(head);
    this.jumpIf(test(), false, end);
    fill();
    this.jump(head, suffix);
    this.place(end);
  }

  metadata(fields: string): string {
    if (!this.nodes.has(fields)) this.nodes.set(fields, `!${this.nodes.size}`);
    return this.nodes.get(fields)!;
  }

  /** The suffix for a loop's back edge. */
  loopHints(hints: readonly string[]): string {
    const listed = hints.map((hint) => `, ${this.metadata(`!{${hint}}`)}`).join('');
    return `, !llvm.loop ${this.metadata(`distinct !{!${this.nodes.size}${listed}}`)}`;
  }

  module(header: string): string {
    const kept = `[${this.kept.size} x i8*] [${[...this.kept].join(', ')}]`;
    if (this.kept.size > 0) this.define(`@llvm.compiler.used = appending global ${kept}, section "llvm.metadata"`);
    const nodes = [...this.nodes].map(([fields, name]) => `${name} = ${fields}`);
    return [`${header} {`, 'entry:', ...this.entry, ...this.lines, '}', ...this.declarations, ...nodes, ''].join('\n');
  }

  /** A constant in the type of another operand. */
  like({ type }: Operand, value: Operand | number): Operand {
    if (typeof value !== 'number') return value;
    const [scalar, width] = [constant(elementOf(type), value), widthOf(type)];
    return width ? this.splat(scalar, width) : scalar;
  }
}
