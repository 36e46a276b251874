/** A seeded generator, so that every run uses the same files. */
export class Random {
  constructor(private state: number) {}

  /** Returns a number in [0, 1), from a linear congruential generator. */
  nextFloat(): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state / 2 ** 32;
  }

  nextInteger(limit: number): number {
    return Math.floor(this.nextFloat() * limit);
  }

  nextBoolean(probability: number): boolean {
    return this.nextFloat() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.nextInteger(items.length)] as Item;
  }

  /** Picks an item by its weight. `weights` must sum to 100. */
  pickWeighted<Item>(weights: readonly (readonly [number, Item])[]): Item {
    let remainder = this.nextFloat() * 100;
    for (const [weight, item] of weights) {
      remainder -= weight;
      if (remainder < 0) return item;
    }
    throw new Error('`weights` must sum to 100.');
  }
}

export const createArray = <Item>(length: number, createItem: (index: number) => Item): Item[] =>
  Array.from({ length: length }, (_, index) => createItem(index));
