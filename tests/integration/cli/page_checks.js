// Uses the page of page_test.cpp as a reader would, and says what is wrong with it.

const hostile = '\x3c/script><img src=x onerror=fail()>a"b\\\x1b[2J\x3c!--'; // this is in a script element too
const canvas = document.querySelector("canvas");
const tooltip = byId("tooltip");
const check = (what, holds) => holds || say(`wrong: ${what}`);
const shown = () => timeline.end - timeline.start;

/** Where a moment of a row is on the screen. */
function pointAt(label, microseconds) {
  const row = timeline.rows.find((other) => other.label === label);
  const box = canvas.getBoundingClientRect();
  const gutter = box.width < 600 ? 84 : 112;
  const x = gutter + ((1000 * microseconds - timeline.start) / shown()) * (box.width - gutter);
  const y = axisHeight + row.top + 2;
  return { x, y, clientX: box.left + x, clientY: box.top + y, cancelable: true };
}

function hasColour(label, microseconds, name) {
  timeline.draw();
  const { x, y } = pointAt(label, microseconds);
  const pixel = canvas.getContext("2d").getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data;
  return new Palette().channels(name).every((channel, index) => Math.abs(channel - pixel[index]) <= 2);
}

function hover(label, microseconds) {
  canvas.dispatchEvent(new PointerEvent("pointermove", pointAt(label, microseconds)));
  return tooltip.hidden ? "" : tooltip.textContent;
}

const press = (text) => [...document.querySelectorAll("button")].find((other) => other.textContent === text).click();

check("the sentence", byId("sentence").textContent.includes(`one long task: “${hostile}”`));
check("the loss is stated", byId("caveats").textContent.includes("lacks 7 tasks"));
for (const id of ["codelets", "path", "legend"]) check(`the name in ${id}`, byId(id).textContent.includes(hostile));
check("the name made no element", !document.querySelector("img"));
check("the title", document.title === "<i>&amp;.json: Yoke report");
check("the bounds", /Critical path9.00 ms90%Area4.52 ms45%/.test(byId("bounds").textContent));
check("the link", /hostsim 01500 B0%10%500 kB\/s/.test(byId("links").textContent));
check("the memory", /sim 0800 B0.98 KiB/.test(byId("memory").textContent));
check("no figure is missing", !/NaN|undefined|Infinity|null/.test(document.querySelector("main").textContent));
check("it fits its window", document.documentElement.scrollWidth <= document.documentElement.clientWidth);
check("it loads nothing", performance.getEntriesByType("resource").length === 0);

check("a task has its codelet's colour", hasColour("cpu 0", 5000, "blue"));
check("an idle worker has none", hasColour("cpu 1", 5000, "track"));
check("a task's tooltip", hover("cpu 0", 5000) === `${hostile}Task 0, on the critical path9.00 ms, from 1.0 ms`);
check("a copy's tooltip", hover("host → sim 0", 500).includes("500 B"));
check("a memory's tooltip", hover("sim 0 memory", 5000) === "800 B in sim 0 memory");
check("an idle worker's tooltip", hover("sim 0", 500).startsWith("Idle: copies"));
press("Idle time");
check("idle time by cause", hasColour("sim 0", 500, "teal") && hasColour("cpu 1", 5000, "olive"));
press("Critical path");
check("the critical path", hasColour("cpu 0", 5000, "red") && hasColour("sim 0", 1500, "faded"));
press("Codelets");

const whole = shown();
const anchor = pointAt("cpu 1", 2000);
canvas.dispatchEvent(new WheelEvent("wheel", { ...anchor, deltaY: -100 }));
check("plain scrolling is left to the page", shown() === whole);
canvas.dispatchEvent(new WheelEvent("wheel", { ...anchor, deltaY: -100, ctrlKey: true }));
check("zooming stays at the pointer", shown() < whole && Math.abs(pointAt("cpu 1", 2000).x - anchor.x) < 1);
timeline.show(2000e3, 4e3);
check("brief tasks come apart", hasColour("cpu 1", 2002.25, "green") && hasColour("cpu 1", 2002.75, "track"));
check("a brief task's tooltip", hover("cpu 1", 2002.25).startsWith("briefTask 4500 ns"));
byId("timeline").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
check("a key moves", timeline.start > 2000e3 && Math.abs(shown() - 4e3) < 1);
for (let press = 0; press < 40; ++press) byId("zoom-in").click();
check("zooming has an end", Math.abs(shown() - 20) < 1);
press("All");
check("all of the run", shown() === whole);
press("Show");
check("a task of the path is shown", timeline.mode === "path");

say(`checked in ${matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"}`);
