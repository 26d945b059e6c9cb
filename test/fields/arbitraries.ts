import fc from "fast-check";

export const FRAGMENTS = [
  ...[
    "\n",
    "\n",
    "\r\n",
    " ",
    "  ",
    "\t",
    ": ",
    " #",
    "- ",
    "---",
    "...",
    "\nadded: 1",
    ", added: 1",
    "\\",
    "\\n",
  ],
  ...[
    ..."\"'#,[]{}&*!|>%@`?:-=~$",
    '"""',
    "'''",
    "|||",
    "${x}",
    "<<",
    "\0",
    "\u0085",
    "\u00a0",
    "\u2028",
    "\ufeff",
  ],
  ...[
    "null",
    "true",
    "no",
    "on",
    "1.10",
    "010",
    "0x1F",
    "1e3",
    "1_0",
    "1:30",
    "2031-04-05",
    ".inf",
    "a",
    "é",
    "🎉",
  ],
];
export const fragments = (parts: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...parts), { maxLength }).map((chosen) => chosen.join(""));
export const anyValue = fc.oneof(
  fragments(FRAGMENTS, 1),
  fragments(FRAGMENTS, 6),
  fc.string({ unit: "binary" }),
);
