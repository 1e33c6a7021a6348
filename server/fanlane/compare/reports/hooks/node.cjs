// Node loads this before every program of a check. It has jest, vitest and mocha write each test's result to a file,
// whatever script starts them. If selected.json is there, they and node:test run only its tests.
"use strict";

const fs = require("fs");
const path = require("path");

const given = (...options) => process.argv.some((word) => options.includes(word.split("=")[0]));
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const endingIn = (titles) => `(?:${titles.map((title) => escaped(title.trim())).join("|")})\\s*$`;

function selected(runner) {
  const file = path.join(__dirname, "selected.json");
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8"))[runner] : undefined;
}

function reportFile(runner) {
  const folder = path.join(__dirname, "..", "found", process.cwd());
  fs.mkdirSync(folder, { recursive: true });
  return path.join(folder, `${runner}.${process.pid}`);
}

// The programs that tests start are no part of the report.
function leaveEnvironment() {
  const rest = (process.env.NODE_OPTIONS || "").replace(/--require "[^"]*\/hooks\/node\.cjs" ?/, "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

function jestOrVitest(runner) {
  leaveEnvironment();
  if (given("--", "--json", "--outputFile", "--outputFile.json", "bench", "list")) return;
  const add = (...words) => process.argv.push(...words);
  if (runner === "jest") {
    add("--json", `--outputFile=${reportFile(runner)}`);
    if (!given("--bail", "-b")) add("--bail=0");
  } else {
    if (!given("--reporter")) add("--reporter=default");
    add("--reporter=json", `--outputFile.json=${reportFile(runner)}`);
  }
  const tests = selected(runner);
  if (!tests || given("--testPathPattern", "--testPathPatterns", "--runTestsByPath", "related")) return;
  if (!given("--passWithNoTests", "--pass-with-no-tests")) add("--passWithNoTests=true");
  const titles = tests.map(([, title]) => title);
  if (titles.every(Boolean) && !given("-t", "--testNamePattern")) add(`--testNamePattern=${endingIn(titles)}`);
  add(...new Set(tests.map(([file]) => (runner === "jest" ? escaped(file) : file))));
}

function mocha(program) {
  const Mocha = require(path.join(program, "..", program.endsWith("cli.js") ? "../.." : ".."));
  const { loadFilesAsync, run, bail } = Mocha.prototype;
  const { emit } = Mocha.Runner.prototype;
  const tests = selected("mocha");
  const results = new Map();
  const NOT_LOADED = "loads";
  const unloaded = new Set();
  let outermost;

  Mocha.prototype.bail = function () {
    return bail.call(this, false);
  };

  // Left alone, mocha stops at the first file that does not load.
  Mocha.prototype.loadFilesAsync = async function (...options) {
    leaveEnvironment();
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.apply(this, options).catch((error) => {
        const test = new Mocha.Test(NOT_LOADED, () => Promise.reject(error));
        test.file = path.resolve(file);
        unloaded.add(test);
        this.suite.addTest(test);
      });
    }
    this.files = files;
  };

  Mocha.prototype.run = function (...options) {
    if (tests && !outermost && !this.options.grep) {
      this.grep(new RegExp(endingIn([NOT_LOADED, ...tests.map(([, title]) => title)])));
    }
    return run.apply(this, options);
  };

  function note(test, verdict, error) {
    const suite = test.file || (test.parent && test.parent.file) || "";
    const result = { name: suite, verdict, suite, unloaded: unloaded.has(test) || test.type === "hook" };
    if (!unloaded.has(test)) result.name = [suite, ...test.titlePath()].filter(Boolean).join(" > ");
    if (!result.unloaded) result.selector = [suite, test.title];
    if (error) {
      const frame = new RegExp(`${escaped(path.basename(suite))}:(\\d+)`).exec(error.stack);
      Object.assign(result, { message: String(error.message), line: frame && Number(frame[1]) });
    }
    results.set(test, result);
  }

  Mocha.Runner.prototype.emit = function (event, test, error) {
    outermost = outermost || this;
    const verdict = { pass: "passed", fail: "failed", pending: "skipped" }[event];
    if (this === outermost && verdict) note(test, verdict, error);
    if (this === outermost && event === "end") fs.writeFileSync(file, JSON.stringify([...results.values()]));
    return emit.apply(this, arguments);
  };
  const file = reportFile("mocha");
}

// node:test takes patterns only from its command line, so the process of each test file starts again with them.
function nodeTest() {
  const tests = selected("node");
  leaveEnvironment();
  if (!tests || process.execArgv.some((word) => word.startsWith("--test-name-pattern"))) return;
  const words = [...process.execArgv, `--test-name-pattern=${endingIn(tests.flat())}`, ...process.argv.slice(1)];
  const { status } = require("child_process").spawnSync(process.execPath, words, { stdio: "inherit" });
  process.exit(status === null ? 1 : status);
}

function hook() {
  if (!require("worker_threads").isMainThread) return;
  if (process.env.NODE_TEST_CONTEXT) return nodeTest();
  const program = fs.realpathSync(process.argv[1]);
  if (/\/jest(?:-cli)?\/bin\/jest\.js$/.test(program)) jestOrVitest("jest");
  else if (/\/vitest\/vitest\.mjs$/.test(program)) jestOrVitest("vitest");
  else if (/\/mocha\/(?:bin\/_?mocha(?:\.js)?|lib\/cli\/cli\.js)$/.test(program)) mocha(program);
  // pnpm would stop at the first package that fails.
  else if (/\/pnpm(?:\.[cm]?js)?$/.test(program) && given("-r", "--recursive") && given("test")) {
    if (!given("--bail", "--no-bail")) process.argv.splice(2, 0, "--no-bail");
  }
}

try {
  hook();
} catch (error) {
  // There is no script, or the runner is not as expected. Its output is read instead.
}
