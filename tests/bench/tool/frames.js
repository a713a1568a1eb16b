// Zooms from the whole run to a few microseconds of it in each mode, and times each frame until its pixels exist.

say(`open ${performance.now()}`);
const times = [];
for (const mode of ["codelets", "path", "idle"]) {
  timeline.setMode(mode);
  timeline.show(0, Infinity);
  for (let frame = 0; frame < 40; ++frame) {
    const start = performance.now();
    timeline.draw();
    document.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
    timeline.zoom(1.3);
  }
}
times.sort((a, b) => a - b);
say(`median ${times[times.length / 2]}`);
say(`slowest ${times.at(-1)}`);
