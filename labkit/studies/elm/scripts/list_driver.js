// `input` names one of list_benchmarks.js's functions, and the length of its list.
var list, benchmark;

function setUp(Elm) {
  list = Elm.Lists.fromArray(Array.from({length: input.length}, (_, place) => (place + input.seed) % 1000));
  benchmark = Elm.Lists[input.benchmark];
}

function run() {
  return benchmark(list);
}

function describe(result, Elm) {
  return typeof result === "number" ? result : Elm.Lists.toArray(result);
}
