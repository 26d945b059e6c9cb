import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Generous, because many tests wait for real servers on a busy machine.
    testTimeout: 60_000,
    hookTimeout: 180_000,
  },
});
