// What the timeline's rows are. A row has a `label` and a `height`, and either a memory's `level` or some `strips`.
// A strip is a list of layers, topmost first: a `lane`, and a `style` that colours and describes its bars.

const isCritical = (type) => type % 2 === 1;

const taskStyle = {
  colour(type, mode) {
    if (mode === "codelets") return codeletKey(type >>> 1).colour;
    return mode === "path" && isCritical(type) ? "red" : "faded";
  },
  label: (type) => run.names[type >>> 1],
  more: (type, id) => `Task ${id}${isCritical(type) ? ", on the critical path" : ""}`,
  isLabelled: true,
};

/** A style for types that are places in a list of keys. */
const listStyle = (list, isShown, more = (type) => list[type].meaning) => ({
  colour: (type, mode) => isShown(mode, list[type].colour),
  label: (type) => list[type].label,
  more,
});

const idleStyle = listStyle(idleCauses, (mode, colour) => (mode === "idle" ? colour : "track"));

const waitStyle = listStyle([
  { colour: "faded", label: "Waiting", meaning: "The program waited for tasks or data." },
  { colour: "faded", label: "Window full", meaning: "Too many tasks were pending for the program to submit more." },
], (mode, colour) => colour);
waitStyle.isLabelled = true;

const transferKeys = [
  { colour: "grey", label: "Copy" },
  { colour: "pink", label: "Copy of evicted data" },
  { colour: "grey", label: "Message" },
];
const transferStyle = listStyle(transferKeys, (mode, colour) => (mode === "codelets" ? colour : "faded"),
                                (type, bytes) => bytesText(bytes));

const layersOf = (lanes, style) => lanes.map((numbers) => ({ lane: new Lane(numbers), style }));

function stripRow(label, layers, background = []) {
  const strips = layers.map((layer) => [layer]);
  strips[0] = [...(strips[0] ?? []), ...background];
  const height = strips.length === 1 ? (shownWorkers.length > 12 ? 14 : 20) : 14 * strips.length;
  return { label, strips, height };
}

function linkRow({ from, to, lanes }) {
  const label = from === null ? "messages in" : `${run.memories[from].name} → ${run.memories[to].name}`;
  return { ...stripRow(label, layersOf(lanes, transferStyle)), height: Math.max(14, 6 * lanes.length) };
}

function makeRows(data) {
  const idle = data.ranks.map((rank) => layersOf(rank.idle, idleStyle));
  const ranks = data.ranks.map((rank, index) => [
    ...(run.ranks.length > 1 ? [{ label: `Rank ${run.ranks[index]}`, height: 24, isHeading: true }] : []),
    stripRow("program", [...layersOf(rank.waits, waitStyle), ...layersOf(rank.inline, taskStyle)]),
  ]);
  for (const { name, rank, index } of shownWorkers) {
    const background = [...layersOf(data.workers[index].idle, idleStyle), ...idle[rank]];
    ranks[rank].push(stripRow(name, layersOf(data.workers[index].tasks, taskStyle), background));
  }
  for (const link of data.links) ranks[run.memories[link.to].rank].push(linkRow(link));
  data.memories.forEach((numbers, index) => {
    const memory = run.memories[index];
    if (memory.peak === 0) return;
    ranks[memory.rank].push({ label: `${memory.name} memory`, height: 34, level: new Level(numbers), memory });
  });

  const rows = [stripRow("critical path", layersOf(data.path, taskStyle)), ...ranks.flat()];
  let top = 0;
  for (const row of rows) {
    row.top = top;
    top += row.height + 3;
  }
  return rows;
}

/** The lines of a tooltip for the point that is `depth` below the row's top, or none. */
function describePoint(row, depth, time, slack) {
  if (row.level) return [`${bytesText(row.level.peak(time - slack, time + slack))} in ${row.label}`];
  const strip = row.strips?.[Math.floor((depth / row.height) * row.strips.length)] ?? [];
  for (const { lane, style } of strip) {
    const bar = lane.barAt(time, slack);
    if (bar < 0) continue;
    // A worker's other strips may be busy while this one is not.
    if (style === idleStyle && row.strips.some(([top]) => top.style === taskStyle && top.lane.barAt(time, 0) >= 0)) break;
    const type = lane.types[bar];
    const length = lane.ends[bar] - lane.starts[bar];
    if (style === idleStyle) return [`Idle: ${style.label(type).toLowerCase()}`, style.more(type)];
    return [style.label(type), style.more(type, lane.details[bar]),
            `${durationText(length)}, from ${momentText(lane.starts[bar], length / 10)}`];
  }
  return [];
}

function legendFor(mode) {
  if (mode === "idle") return [{ colour: "faded", label: "Busy" }, ...idleCauses];
  if (mode === "path") return [{ colour: "red", label: "On the critical path" }, { colour: "faded", label: "Off it" }];
  const hasOthers = run.codelets.rows.some((codelet) => !codeletColours.has(codelet.name));
  const hasReloads = run.links.rows.some((link) => link.reloaded > 0);
  return [
    ...[...codeletColours.keys()].map(codeletKey),
    ...(hasOthers ? [{ colour: "grey", label: "Others" }] : []),
    ...(hasReloads ? [transferKeys[1]] : []),
  ];
}
