// A command lane that uses its browser, and writes down what it saw.
const fs = require("fs");
const { chromium } = require(`${process.env.FANLANE_BROWSER_MODULES}/playwright-core`);

async function main() {
  const answer = (_, reply) => reply.setHeader("Content-Type", "text/html").end("<h1>mine</h1>");
  const pem = fs.readFileSync("stranger/server.pem");
  require("http").createServer(answer).listen(8000);
  require("https").createServer({ key: pem, cert: pem }, answer).listen(8443);

  const browser = await chromium.connectOverCDP(process.env.FANLANE_BROWSER_CDP, { timeout: 0 });
  const [context] = browser.contexts();
  context.setDefaultTimeout(0);
  const seen = { cookies: (await context.cookies()).length };
  for (const url of ["http://localhost:8000/", "https://localhost:8443/", "https://forged.test/", "https://shop.test/"]) {
    const page = await context.newPage();
    const shown = async (reply) => (reply.ok() ? page.textContent("h1") : reply.status());
    seen[url] = await page.goto(url).then(shown, (error) => /ERR_\w+/.exec(error.message)[0]);
  }
  // Each of these would have Chromium ask its vendor something.
  const page = context.pages().at(-1);
  await page.fill("[name=email]", "misspeled@example.test");
  await page.fill("[name=password]", "password");
  await (await context.newPage()).goto("chrome://newtab/");
  seen.kept = (await context.cookies()).length;
  fs.writeFileSync("seen.json", JSON.stringify(seen));
  process.exit();
}
main();
