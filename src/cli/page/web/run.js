// The run's summary, and the names and colours of what is in it.

function takeData(id) {
  const data = JSON.parse(byId(id).textContent);
  byId(id).remove();
  return data;
}

const run = takeData("summary-data");
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

const onRank = ({ name, rank }) => (run.ranks.length > 1 ? `${name} of rank ${run.ranks[rank]}` : name);

/** Neighbours of one kind that ran nothing look alike, so the first stands for them all. */
const shownWorkers = run.workers.reduce((shown, worker, index) => {
  const last = shown.at(-1);
  if (last && !last.isUsed && !worker.isUsed && last.rank === worker.rank && last.kind === worker.kind) {
    last.name = `${index - last.index + 1} idle ${worker.kind}`;
  } else {
    shown.push({ ...worker, index });
  }
  return shown;
}, []);

/** Those of `Idle::Cause`, in its order. */
const idleCauses = [
  { colour: "teal", label: "Copies", meaning: "The worker’s next task was ready, and its data was on the way." },
  { colour: "red", label: "Runtime", meaning: "The worker’s next task was ready, and had not started yet." },
  { colour: "purple", label: "Placement", meaning: "Ready tasks were queued for other workers." },
  { colour: "green", label: "Messages", meaning: "A task lacked only a message from another rank." },
  { colour: "blue", label: "Dependencies", meaning: "Tasks were waiting for other tasks." },
  { colour: "olive", label: "Last tasks", meaning: "No task was left to start, and the program was waiting or done." },
  { colour: "orange", label: "Program", meaning: "No task was left to start, and the program had yet to submit more." },
];

/** The codelets that took longest have a colour each, by their place in `run.names`. */
const codeletColours = (() => {
  const palette = ["blue", "orange", "green", "purple", "red", "teal", "olive"];
  const names = [...new Set(run.codelets.rows.map((codelet) => codelet.name))];
  return new Map(names.slice(0, palette.length).map((name, index) => [name, palette[index]]));
})();

const codeletKey = (name) => ({ colour: codeletColours.get(name) ?? "grey", label: run.names[name] });
