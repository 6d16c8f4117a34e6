/**
 * Turns a plain function that makes choices into a fast-check arbitrary. The choices are recorded as a tree, and
 * shrinking edits the tree and calls the function again. So the generator can keep track of scopes as it goes, and
 * every shrunk kernel is still well formed.
 */
import fc from 'fast-check';

interface Tape {
  readonly kind: string;
  readonly picks: number[];
  readonly parts: Tape[];
}

const blank = (kind: string): Tape => ({ kind, picks: [], parts: [] });

/** A weight, and what to do if it is drawn. */
export type Option<T> = readonly [weight: number | false, make: () => T];

/** Shrinking leads to zeros, so the first alternative of every choice must be the simplest, and must not recurse. */
export class Choices {
  private recorded = blank('root');

  constructor(
    private readonly random: fc.Random | undefined,
    private replayed: Tape | undefined,
  ) {}

  get tape(): Tape {
    return this.recorded;
  }

  below(count: number): number {
    return this.record(count, (random) => random.nextInt(0, count - 1));
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  chance(probability: number): boolean {
    return this.record(2, (random) => Number(random.nextDouble() < probability)) === 1;
  }

  pick<T>(values: readonly T[]): T {
    return values[this.below(values.length)];
  }

  /** Options without weight keep their places, so that a recorded choice keeps its meaning when scopes change. */
  oneOf<T>(...options: Option<T>[]): T {
    const drawn = this.record(options.length, (random) => {
      let left = random.nextDouble() * options.reduce((sum, [weight]) => sum + Number(weight), 0);
      return options.findIndex(([weight]) => (left -= Number(weight)) < 0);
    });
    return (options[drawn]?.[0] ? options[drawn] : options.find(([weight]) => weight)!)[1]();
  }

  /** Choices that shrink as one. A part may take the place of an enclosing part of the same kind. */
  part<T>(kind: string, make: () => T): T {
    const { recorded, replayed } = this;
    const position = recorded.parts.filter((part) => part.kind === kind).length;
    this.replayed = replayed?.parts.filter((part) => part.kind === kind)[position];
    recorded.parts.push((this.recorded = blank(kind)));
    const made = make();
    [this.recorded, this.replayed] = [recorded, replayed];
    return made;
  }

  /** Shrinking may drop any element. */
  list<T>(kind: string, least: number, most: number, make: () => T): T[] {
    return this.part('list', () => {
      const wanted = this.random?.nextInt(least, most) ?? this.replayed?.parts.length ?? 0;
      return Array.from({ length: Math.min(Math.max(wanted, least), most) }, () => this.part(kind, make));
    });
  }

  private record(count: number, draw: (random: fc.Random) => number): number {
    const { picks } = this.recorded;
    const pick = this.random ? draw(this.random) : Math.min(this.replayed?.picks[picks.length] ?? 0, count - 1);
    picks.push(pick);
    return pick;
  }
}

const descendants = (tape: Tape): Tape[] => tape.parts.flatMap((part) => [part, ...descendants(part)]);

/** Falls with every accepted edit, so shrinking ends. */
const sizeOf = ({ picks, parts }: Tape): number =>
  picks.reduce((sum, pick) => sum + Math.log2(1 + pick), 4) + parts.reduce((sum, part) => sum + sizeOf(part), 0);

type Edit = (tape: Tape) => Tape[];

/** The boldest come first. */
const EDITS: Edit[] = [
  (tape) => (tape.kind === 'list' ? tape.parts.map((_, k) => ({ ...tape, parts: tape.parts.toSpliced(k, 1) })) : []),
  (tape) => [blank(tape.kind), ...descendants(tape).filter(({ kind }) => kind === tape.kind && kind !== 'list')],
  (tape) =>
    tape.picks.flatMap((pick, k) =>
      [...new Set([0, pick >> 1])].filter((to) => to < pick).map((to) => ({ ...tape, picks: tape.picks.with(k, to) })),
    ),
];

function* editsOf(tape: Tape, edit: Edit): Generator<Tape> {
  yield* edit(tape);
  for (const [k, part] of tape.parts.entries()) {
    for (const edited of editsOf(part, edit)) yield { ...tape, parts: tape.parts.with(k, edited) };
  }
}

interface Context {
  readonly tape: Tape;
  /** How many edits came before the one that led here. They will most likely be in vain again, so they go last. */
  readonly tried: number;
}

export class ChosenText extends fc.Arbitrary<string> {
  constructor(private readonly make: (choices: Choices) => string) {
    super();
  }

  generate(random: fc.Random): fc.Value<string> {
    const choices = new Choices(random, undefined);
    return new fc.Value(this.make(choices), { tape: choices.tape, tried: 0 } satisfies Context);
  }

  canShrinkWithoutContext(_value: unknown): _value is string {
    return false;
  }

  shrink(text: string, context: unknown): fc.Stream<fc.Value<string>> {
    return new fc.Stream(this.smaller(text, context as Context));
  }

  private *smaller(text: string, { tape, tried: first }: Context): Generator<fc.Value<string>> {
    const edited = EDITS.flatMap((edit) => [...editsOf(tape, edit)]);
    const seen = new Set([text]);
    const size = sizeOf(tape);
    for (let k = 0; k < edited.length; k++) {
      const tried = (first + k) % edited.length;
      const choices = new Choices(undefined, edited[tried]);
      const made = this.make(choices);
      if (seen.has(made) || sizeOf(choices.tape) >= size) continue;
      seen.add(made);
      yield new fc.Value(made, { tape: choices.tape, tried } satisfies Context);
    }
  }
}
