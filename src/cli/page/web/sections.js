// Fills in everything but the timeline.

function showVerdict() {
  document.title = `${run.title}: Yoke report`;
  byId("title").textContent = run.title;
  byId("sentence").textContent = run.sentence;
  byId("advice").textContent = run.advice;
  byId("caveats").append(...run.caveats.map((text) => element("li", "", text)));

  const kinds = new Map();
  for (const { kind } of run.workers) kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  const facts = [
    ["Time", durationText(run.duration)],
    ["Tasks", countText(run.tasks)],
    ["Typical task", durationText(run.medianTask)],
    ["Workers", [...kinds].map(([kind, count]) => `${countText(count)} ${kind}`).join(" + ")],
    ...(run.ranks.length > 1 ? [["Ranks", countText(run.ranks.length)]] : []),
    ["Policy", run.scheduler],
  ];
  for (const [term, value] of facts) {
    byId("facts").append(element("div", "", element("dt", "", term), element("dd", "", value)));
  }
}

function showBreakdown() {
  const parts = [
    ["tasks", "blue", "Tasks", "Running."],
    ["copies", "teal", "Copies", "Between the host and devices."],
    ["messages", "green", "Messages", "Between ranks."],
    ["overhead", "red", "Overhead", "Submitting and starting tasks."],
    ["delay", "purple", "Late starts", "Long gaps before something that was ready."],
    ["program", "orange", "Program", "Its own work between submissions, and its guards."],
  ].map(([key, colour, label, meaning]) => ({ value: run.breakdown[key], colour, label, meaning }));
  byId("breakdown").append(
    stack(parts, run.duration),
    element("ul", "legend", ...keys(parts.filter((part) => part.value > 0), run.duration)),
    note("Counted back from the end, along whatever each step waited for last."));
}

function showBounds() {
  const bounds = [
    { colour: "grey", label: "This run", value: run.duration },
    { colour: "blue", label: "Critical path", value: run.path.length },
    { colour: "blue", label: "Area", value: run.areaBound },
  ];
  const cells = bounds.flatMap((bound) => [
    element("span", "", bound.label),
    stack([bound], run.duration),
    element("span", "figure", durationText(bound.value)),
    element("b", "figure", percentText(bound.value, run.duration)),
  ]);
  byId("bounds").append(
    element("div", "bounds", ...cells),
    note("No order beats the longest chain, or the work spread evenly over its kind of worker."));
}

function showIdleTime() {
  const idleOf = (worker) => sum(worker.idle, (time) => time);
  const total = sum(run.workers, idleOf);
  const causes = idleCauses
    .map((cause, index) => ({ ...cause, value: sum(run.workers, (worker) => worker.idle[index]) }))
    .filter((cause) => cause.value > 0)
    .sort((a, b) => b.value - a.value);
  const partsOf = (worker) => [
    { colour: "faded", label: "Busy", value: worker.busy },
    ...idleCauses.map((cause, index) => ({ ...cause, value: worker.idle[index] })),
  ];
  byId("idle").append(
    table([
      ["Cause", "", keyed],
      ["Share", "figure", (cause) => percentText(cause.value, total)],
      ["All workers", "figure", (cause) => durationText(cause.value)],
      ["", "wide", (cause) => cause.meaning],
    ], causes),
    table([
      ["Worker", "", onRank],
      ["Model", "", (worker) => worker.model],
      ["Busy", "figure", (worker) => percentText(worker.busy, run.duration)],
      ["Busy, then idle by cause", "wide", (worker) => stack(partsOf(worker), run.duration)],
    ], shownWorkers));
}

/** `reveal` gets the start and the length of a task that the reader asks to see. */
function showCriticalPath(reveal) {
  if (run.path.count === 0) return byId("path").append(note("No task ran."));
  byId("path").append(
    table([
      ["Its longest tasks", "", (task) => keyed(codeletKey(task.name))],
      ["Id", "figure", (task) => task.id],
      ["Worker", "", (task) => task.worker],
      ["Start", "figure", (task) => durationText(task.start)],
      ["Time", "figure", (task) => durationText(task.length)],
      ["", "figure", (task) => button("Show", () => reveal(task.start, task.length))],
    ], run.path.longest),
    note(`The longest chain of dependencies has ${plural(run.path.count, "task")}, and takes ` +
         `${durationText(run.path.length)} without the copies, messages and gaps between them.`));
}

function showTable(id, columns, { rows, count }, ifEmpty) {
  byId(id).append(count > 0 ? table(columns, rows) : note(ifEmpty));
  if (count > rows.length) byId(id).append(note(`These took longest, out of ${countText(count)}.`));
}

function showCodelets() {
  const overlap = run.codelets.rows.some((codelet) => codelet.alone < codelet.time);
  showTable("codelets", [
    ["Codelet", "", (codelet) => keyed(codeletKey(codelet.name))],
    ["On", "", (codelet) => codelet.kind],
    ["Tasks", "figure", (codelet) => countText(codelet.tasks)],
    ["Total", "figure", (codelet) => durationText(codelet.time)],
    ...(overlap ? [["Alone", "figure", (codelet) => durationText(codelet.alone)]] : []),
    ["Mean", "figure", (codelet) => durationText(codelet.time / codelet.tasks)],
    ["Shortest", "figure", (codelet) => durationText(codelet.shortest)],
    ["Longest", "figure", (codelet) => durationText(codelet.longest)],
    ["Rate", "figure", (codelet) => rateText(codelet.flops, codelet.alone, "FLOP/s")],
    ["Of the critical path", "figure", (codelet) => percentText(codelet.critical, run.path.length)],
  ], run.codelets, "No task ran.");
  if (!overlap) return;
  byId("codelets").append(note("Kernels that overlap stretch each other. For “Alone”, the rate and the critical path, " +
                               "each of those counts as the shortest of its codelet and size."));
}

function showLinks() {
  showTable("links", [
    ["From", "", (link) => onRank(run.memories[link.from])],
    ["To", "", (link) => onRank(run.memories[link.to])],
    ["Transfers", "figure", (link) => countText(link.count)],
    ["Moved", "figure", (link) => bytesText(link.bytes)],
    ["Evicted before", "figure", (link) => (link.joinsRanks ? "" : percentText(link.reloaded, link.bytes))],
    ["Busy", "figure", (link) => percentText(link.busy, run.duration)],
    ["Rate while busy", "figure", (link) => rateText(link.bytes, link.busy, "B/s")],
  ], run.links, "Nothing was copied or sent.");
}

function showMemory() {
  byId("memory").append(
    table([
      ["Memory", "", onRank],
      ["Peak", "figure", (memory) => bytesText(memory.peak)],
      ["Capacity", "figure", (memory) => (memory.capacity > 0 ? bytesText(memory.capacity) : "")],
      ["Evictions", "figure", (memory) => countText(memory.evictions)],
      ["Evicted", "figure", (memory) => bytesText(memory.evicted)],
    ], run.memories),
    note("The timeline shows each one’s use over time. Memory borrowed from the program does not count."));
}
