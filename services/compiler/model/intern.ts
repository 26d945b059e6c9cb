/** A worker lives long and sees many repositories, so the table starts again once it holds this many. */
const MOST_TEXTS = 10_000;

const interned = new Map<string, string>();

/**
 * The same text as the one copy that V8 keeps of each property's name. Two such copies are compared by
 * their address, which speeds up every later lookup of a key that was cut from a file.
 */
export function intern(text: string): string {
  let copy = interned.get(text);
  if (copy === undefined) {
    if (interned.size >= MOST_TEXTS) interned.clear();
    copy = Object.keys({ __proto__: null, [text]: true })[0] as string;
    interned.set(copy, copy);
  }
  return copy;
}
