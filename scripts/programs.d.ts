export function findProgram(name: string): string | undefined;
export function installPrograms(names?: readonly string[]): string[];
