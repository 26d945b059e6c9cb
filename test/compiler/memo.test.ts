import fc from "fast-check";
import { expect, it } from "vitest";
import { groupBy } from "../../services/base/index.ts";
import { Memo } from "../../services/compiler/cache/index.ts";

const ITEMS = ["a", "a", "a", "b", "b", "c"].map((app, number) => ({ app, number }));
const isEven = ({ number }) => number % 2 === 0;

it("groups and filters any list as a plain pass would, whichever lists it has seen before", () => {
  const lists = fc.array(fc.array(fc.constantFrom(...ITEMS), { maxLength: 8 }), { maxLength: 8 });
  fc.assert(
    fc.property(lists, (sequence) => {
      const memo = new Memo();
      for (const items of sequence) {
        const runs = memo.runsOfApp(items);
        const appsOfRuns = items.map(({ app }) => app).filter((app, index, all) => app !== all[index - 1]);
        expect(runs.flat()).toEqual(items);
        expect(runs.map((run) => [...new Set(run.map(({ app }) => app))].join())).toEqual(appsOfRuns);
        expect(memo.groupByApp(items)).toEqual(groupBy(items, ({ app }) => app));
        expect(memo.filter(items, isEven)).toEqual(items.filter(isEven));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

it("tests only the runs that have changed", () => {
  const memo = new Memo();
  const tested = [];
  const test = (item) => tested.push(item.number) > 0;
  memo.filter(ITEMS, test);
  tested.length = 0;
  memo.filter(ITEMS.with(4, { app: "b", number: 9 }), test);
  expect(tested).toEqual([3, 9]);
});
