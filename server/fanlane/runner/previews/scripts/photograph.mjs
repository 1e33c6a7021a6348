// Photographs pages in the sandbox's Chromium. It runs in the app's sandbox.
// Arguments: where Chromium takes commands, the app's origin, and the pages. It prints a line of JSON for each page.

import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const VIEWPORT = { width: 1280, height: 800 };
const TALLEST = 4000;
const MOST_ERRORS = 20;
const PAGE_SECONDS = 60;
/** A page has loaded once it has had no request under way for QUIET. One that polls gets BUSY. */
const QUIET = 500;
const BUSY = 10_000;
const [endpoint, origin, ...paths] = process.argv.slice(2);

/** Without what differs from one start of the same app to the next. */
function plain(text) {
  const address = new RegExp(`(?:(?:https?|ws)://)?(?:localhost|127\\.0\\.0\\.1):${new URL(origin).port}\\b`, "g");
  return text
    .slice(0, 2000)
    .toWellFormed()
    .replace(address, "")
    .replace(/[?&](?:[tv]=[0-9a-f]{8,}|_rsc=[\w-]+)\b/g, "");
}

function seedRandom() {
  let state = 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** Follows the document that the page shows now. What an earlier one did is forgotten. */
function watch(page) {
  const seen = { errors: new Map(), underWay: new Set(), active: Date.now(), documents: 0 };
  const add = (kind, text, place = "") => {
    const error = { kind, text: plain(text), place: plain(place) };
    if (seen.errors.size < 1000) seen.errors.set(kind + error.text, error);
  };
  const isOwn = (request) => !request.url().endsWith("/favicon.ico");
  const end = (request) => seen.underWay.delete(request) && (seen.active = Date.now());
  page.on("request", (request) => {
    if (request.isNavigationRequest() && request.frame() === page.mainFrame() && !request.redirectedFrom()) {
      seen.documents += 1;
      seen.errors.clear();
      seen.underWay.clear();
    }
    if (request.resourceType() !== "eventsource" && request.resourceType() !== "media") seen.underWay.add(request);
  });
  page.on("requestfinished", end);
  page.on("requestfailed", (request) => {
    const cause = request.failure()?.errorText ?? "";
    if (end(request) && isOwn(request) && cause !== "net::ERR_ABORTED") {
      add("request", `${request.method()} ${request.url()}: ${cause}`);
    }
  });
  page.on("response", (response) => {
    const request = response.request();
    if (response.status() >= 400 && isOwn(request)) {
      add("request", `${request.method()} ${request.url()}: status ${response.status()}`);
    }
  });
  page.on("pageerror", (error) => {
    const place = /\bat (?:.*\()?(https?:\/\/.*?):\d+:\d+/.exec(error.stack ?? "")?.[1];
    add("exception", error.name ? `${error.name}: ${error.message}` : error.message, place);
  });
  page.on("console", (message) => {
    // Each failed request is listed already, with its address.
    if (["error", "assert"].includes(message.type()) && !message.text().startsWith("Failed to load resource")) {
      add("console", formatted(message), message.location().url);
    }
  });
  return seen;
}

/** Playwright joins the arguments with blanks, so React's "%s" would stay in the text. */
function formatted(message) {
  const [first = "", ...rest] = message.args().map(String);
  if (!rest.length || !/%[sdifoOc]/.test(first)) return message.text();
  const filled = first.replace(/%[sdifoOc]/g, (mark) => (mark === "%c" ? (rest.shift(), "") : (rest.shift() ?? mark)));
  return [filled, ...rest].join(" ");
}

async function quiet(seen) {
  const start = Date.now();
  // A dev server holds a script back while it compiles, and the page is nothing without it.
  const isLoading = () => [...seen.underWay].some((request) => ["document", "script"].includes(request.resourceType()));
  const isBusy = () => seen.underWay.size || Date.now() - Math.max(seen.active, start) < QUIET;
  while (Date.now() - start < (isLoading() ? 3 * BUSY : BUSY) && isBusy()) await sleep(50);
}

async function shoot(page) {
  await page.evaluate(async () => void (await document.fonts.ready));
  const full = await page.evaluate(() => document.documentElement?.scrollHeight ?? 0);
  const height = Math.min(Math.max(full, VIEWPORT.height), TALLEST);
  const clip = { x: 0, y: 0, width: VIEWPORT.width, height };
  const png = await page.screenshot({ fullPage: true, clip, animations: "disabled", caret: "hide" });
  return { png, is_cut: full > TALLEST };
}

async function photograph(page, seen, path) {
  await page.addInitScript(seedRandom);
  // A page that grows past the window would otherwise get narrower too, and all of it would move.
  await (await page.context().newCDPSession(page)).send("Emulation.setScrollbarsHidden", { hidden: true });
  await page.goto(origin + path);
  await quiet(seen);
  let last = null;
  for (let tries = 6; ; tries -= 1) {
    const documents = seen.documents;
    // Vite loads the page again when it has bundled a dependency that it had not expected.
    const shot = await (async () => {
      await page.evaluate(() =>
        document.querySelectorAll("img[loading]").forEach((image) => (image.loading = "eager")),
      );
      return shoot(page);
    })().catch((error) => {
      if (!tries || (seen.documents === documents && !/navigat|context was destroyed/.test(error.message))) throw error;
      return null;
    });
    const isSteady = Boolean(shot && last?.png.equals(shot.png) && seen.documents === documents);
    if (shot && (isSteady || !tries)) return { ...shot, png: shot.png.toString("base64"), is_steady: isSteady };
    last = shot;
    await sleep(250);
    if (seen.documents !== documents || Date.now() - seen.active < 250)
      await Promise.race([quiet(seen), sleep(BUSY / 4)]);
  }
}

const browser = await chromium.connectOverCDP(endpoint);
for (const path of paths) {
  // Each page starts with no cookie and no storage.
  const options = { viewport: VIEWPORT, reducedMotion: "reduce", colorScheme: "light", acceptDownloads: false };
  const context = await browser.newContext(options);
  context.setDefaultTimeout(0);
  const page = await context.newPage();
  const seen = watch(page);
  const late = sleep(1000 * PAGE_SECONDS, { problem: `the page did not load within ${PAGE_SECONDS} s` });
  const taken = photograph(page, seen, path).catch((error) => ({
    problem: `the page did not load: ${plain(error.message.split("\n")[0].replace(/^page\.\w+: /, ""))}`,
  }));
  const result = await Promise.race([taken, late]);
  const errors = [...seen.errors.values()];
  const rest = { errors: errors.slice(0, MOST_ERRORS), more_errors: Math.max(0, errors.length - MOST_ERRORS) };
  await new Promise((resolve) => process.stdout.write(`${JSON.stringify({ ...result, ...rest })}\n`, resolve));
  await context.close();
}
process.exit();
