/** Cuts a list wherever the app changes. */
export function runsOfApp<Item extends { readonly app: string }>(items: readonly Item[]): Item[][] {
  const runs: Item[][] = [];
  let start = 0;
  for (let end = 1; end <= items.length; end++) {
    if (end < items.length && (items[end] as Item).app === (items[start] as Item).app) continue;
    runs.push(items.slice(start, end));
    start = end;
  }
  return runs;
}
