/** Told what a render is doing, and where that can be counted, how far it is. It has no part in the result. */
export type OnProgress = (activity: string, done?: number, total?: number) => void;

export function ignoreProgress(): void {}
