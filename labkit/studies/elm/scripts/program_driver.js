// The real program's own work: it parses the Elm modules in `input`, and generates code for them.
function run(Elm, settle) {
  var answer;
  var app = Elm.Generate.init({flags: {elmSource: input}});
  app.ports.onSuccessSend.subscribe(files => { answer = files; });
  settle();
  if (!answer || answer.length !== input.length) throw new Error("the program refused its input");
  return answer;
}
