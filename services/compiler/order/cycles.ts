/** `before` and `after` are positions in a list. */
export interface Arrow {
  readonly before: number;
  readonly after: number;
}

/** For each of `count` positions, the arrows that end at it. */
function arrowsInto(count: number, arrows: readonly Arrow[]): Arrow[][] {
  const into = Array.from({ length: count }, (): Arrow[] => []);
  for (const arrow of arrows) into[arrow.after]?.push(arrow);
  return into;
}

interface Visit {
  readonly position: number;
  /** When it was first reached, and the earliest unfinished position that it leads back to. */
  readonly reached: number;
  earliest: number;
  nextArrow: number;
}

/**
 * Gives each position a rank, so that no arrow leads to a lower one. Positions share a rank exactly when
 * they lie on a cycle together. This is Tarjan's algorithm, with its own stack since chains can be long.
 */
export function rankByArrows(count: number, arrows: readonly Arrow[]): (position: number) => number {
  const into = arrowsInto(count, arrows);
  const ranks = new Int32Array(count).fill(-1);
  const reachedAt = new Int32Array(count).fill(-1);
  const unfinished: number[] = [];
  const visits: Visit[] = [];
  let clock = 0;
  let nextRank = 0;

  function enter(position: number): void {
    reachedAt[position] = clock;
    visits.push({ position, reached: clock, earliest: clock++, nextArrow: 0 });
    unfinished.push(position);
  }

  function leave({ position, reached, earliest }: Visit): void {
    visits.pop();
    const caller = visits.at(-1);
    if (caller) caller.earliest = Math.min(caller.earliest, earliest);
    if (earliest < reached) return;
    while (ranks[position] === -1) ranks[unfinished.pop() as number] = nextRank;
    nextRank++;
  }

  for (let start = 0; start < count; start++) {
    if (reachedAt[start] === -1) enter(start);
    for (let visit = visits.at(-1); visit; visit = visits.at(-1)) {
      const next = into[visit.position]?.[visit.nextArrow++]?.before;
      if (next === undefined) leave(visit);
      else if (reachedAt[next] === -1) enter(next);
      else if (ranks[next] === -1) visit.earliest = Math.min(visit.earliest, reachedAt[next] as number);
    }
  }
  return (position) => ranks[position] as number;
}
