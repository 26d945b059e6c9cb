import { type BrowserContextOptions, chromium } from "playwright-core";
import { programPath } from "./needs.ts";

/** Without these, Chromium calls its makers' servers. */
const QUIET_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const ACTION_TIMEOUT_MS = 20_000;
const DESKTOP = { width: 1160, height: 800 };

type Looks = Pick<BrowserContextOptions, "viewport" | "colorScheme">;

/** Real Chromium, headless, with an empty profile. It has one tab, because each new one costs a second. */
export async function startBrowser() {
  const browser = await chromium.launch({ executablePath: programPath("chromium"), args: QUIET_FLAGS });
  const page = await browser.newPage();
  page.setDefaultTimeout(ACTION_TIMEOUT_MS);

  /** Whatever a page's content security policy blocked, and any dialog that a script opened. */
  const faults: string[] = [];
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) faults.push(message.text());
  });
  page.on("dialog", (dialog) => {
    faults.push(`A dialog said: ${dialog.message()}`);
    return dialog.dismiss();
  });

  /** Opens an address with no cookies. */
  async function open(url: string, { viewport = DESKTOP, colorScheme = "light" }: Looks = {}) {
    await page.context().clearCookies();
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await page.goto(url);
    return page;
  }

  return { open, faults, stop: () => browser.close() };
}
