// Times a driver's run() on one Elm program. `job` is declared above this text.
(function () {
  "use strict";
  var say = typeof print === "function" ? print : console.log;
  var clock = typeof Cu === "object" ? Cu : require("perf_hooks").performance;

  // Elm's ports wait for a timer, which would be all that we measured, and one shell has none.
  var timers = new Map(), lastTimer = 0, MOST_TIMERS = 1e6;
  function startTimer(callback) {
    timers.set(++lastTimer, callback);
    return lastTimer;
  }
  function settle() {
    var fired = 0;
    for (var [timer, callback] of timers) {
      if (++fired > MOST_TIMERS) throw new Error("the program never stops setting timers");
      timers.delete(timer);
      callback();
    }
  }

  // Compiled from text, so that no engine's loader can transform the program first.
  var scope = {}, quiet = {log() {}, warn() {}, error() {}};
  new Function("setTimeout", "clearTimeout", "console", job.program)
    .call(scope, startTimer, timer => timers.delete(timer), quiet);
  var driver = new Function("input", job.driver + `
    ;return {
      setUp: typeof setUp === "function" ? setUp : () => {},
      describe: typeof describe === "function" ? describe : result => result,
      run: typeof run === "function" ? run : null,
    };`)(job.input);
  if (!driver.run) throw new Error("the driver must define function run(Elm, settle)");
  var Elm = scope.Elm, run = driver.run;
  driver.setUp(Elm, settle);

  // Every result is stored where the program can reach it, so that no call can be dropped.
  var results = globalThis.labkitResults = [null, null];
  function repeat(times) {
    var started = clock.now();
    for (var done = 0; done < times; done++) results[done & 1] = run(Elm, settle);
    return clock.now() - started;
  }
  function answer() {
    var text = JSON.stringify(driver.describe(results[0], Elm)), hash = 0;
    if (text === undefined) throw new Error("run() must return its result, so that it can be checked");
    for (var at = 0; at < text.length; at++) hash = Math.imul(hash, 31) + text.charCodeAt(at) | 0;
    return text.length + " " + (hash >>> 0).toString(16);
  }

  repeat(1);
  var first = answer(), calls = 0, elapsed = 0;
  if (job.calls) {
    for (; calls < job.calls; calls += 100) elapsed += repeat(100);
  } else {
    // Batches grow until reading the clock is a negligible part of each.
    var batch = 1;
    for (var warming = 0; warming < job.warmUpMs; ) {
      var took = repeat(batch);
      warming += took;
      if (took < 2) batch *= 2;
    }
    for (; elapsed < job.measureMs; calls += batch) elapsed += repeat(batch);
  }
  if (answer() !== first) throw new Error("run() must return the same result at every call");
  say("\nlabkit " + JSON.stringify({calls: calls, elapsedMs: elapsed, answer: first}));
})();
