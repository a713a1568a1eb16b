// Draws a view of the rows on the canvas.

const axisHeight = 22;

/** The style sheet's colours, as the canvas needs them. */
class Palette {
  #style = getComputedStyle(document.documentElement);
  #known = new Map();

  text(name) {
    return this.#style.getPropertyValue(`--${name}`).trim();
  }

  /** Red, green and blue. */
  channels(name) {
    if (!this.#known.has(name)) this.#known.set(name, this.text(name).match(/\w\w/g).map((hex) => parseInt(hex, 16)));
    return this.#known.get(name);
  }
}

/** Each strip is worked out as one line of pixels, which is then stretched to its height. */
class Painter {
  #canvas;
  #lines = document.createElement("canvas");

  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** `view` has the times `start` and `end`, a `mode`, and in CSS pixels `width`, `height`, `gutter` and `scroll`. */
  paint(rows, view) {
    const scale = devicePixelRatio;
    const [width, height] = [Math.round(view.width * scale), Math.round(view.height * scale)];
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    const pixels = Math.max(1, Math.round((view.width - view.gutter) * scale));
    const context = this.#canvas.getContext("2d");
    const frame = { ...view, context, scale, pixels, step: (view.end - view.start) / pixels, palette: new Palette() };
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, view.width, view.height);
    context.font = `11px ${getComputedStyle(this.#canvas).fontFamily}`;
    context.textBaseline = "middle";

    const visible = rows
      .map((row) => ({ row, top: axisHeight + row.top - view.scroll }))
      .filter(({ row, top }) => top + row.height > axisHeight && top < view.height);
    this.#paintStrips(frame, visible.flatMap(({ row, top }) => (row.strips ?? []).map((layers, index) => {
      const stripHeight = row.height / row.strips.length;
      return { layers, top: top + index * stripHeight, height: stripHeight };
    })));
    for (const { row, top } of visible) {
      if (row.level) paintLevel(frame, row, top);
      context.fillStyle = frame.palette.text(row.isHeading ? "text" : "quiet");
      const middle = top + (row.isHeading ? row.height - 8 : Math.min(row.height, 20) / 2);
      context.fillText(shortened(context, row.label, view.gutter - 8), 0, middle);
    }
    paintAxis(frame);
  }

  #paintStrips(frame, strips) {
    if (strips.length === 0) return;
    const { context, pixels, scale, gutter } = frame;
    const image = new ImageData(pixels, strips.length);
    const shader = new Shader(frame);
    const labels = strips.map((strip, line) => shader.shade(strip.layers, image.data.subarray(4 * pixels * line)));
    if (this.#lines.width !== pixels || this.#lines.height < strips.length) {
      Object.assign(this.#lines, { width: pixels, height: strips.length });
    }
    this.#lines.getContext("2d").putImageData(image, 0, 0);

    context.imageSmoothingEnabled = false;
    strips.forEach(({ top, height }, line) => {
      context.drawImage(this.#lines, 0, line, pixels, 1, gutter, top, pixels / scale, height);
      if (height < 12) return;
      for (const { text, colour, from, to } of labels[line]) {
        context.fillStyle = frame.palette.text(colour === "faded" ? "text" : "on-colour");
        context.fillText(shortened(context, text, (to - from) / scale - 8), gutter + from / scale + 4, top + height / 2 + 0.5);
      }
    });
  }
}

function shortened(context, text, width) {
  const start = text.slice(0, 200);
  const needed = context.measureText(start).width;
  return needed <= width ? start : `${start.slice(0, Math.max(0, Math.floor((start.length * (width - 8)) / needed)))}…`;
}

function paintLevel({ context, palette, gutter, width, start, end }, { level, memory, height }, top) {
  // A device that stays far from full would show only a thin line.
  const isNearFull = memory.capacity > 0 && memory.peak > memory.capacity / 4;
  const full = isNearFull ? Math.max(memory.capacity, memory.peak) : memory.peak;
  const step = (end - start) / (width - gutter);
  context.fillStyle = palette.text("track");
  context.fillRect(gutter, top, width - gutter, height);
  context.fillStyle = palette.text("faded");
  for (let x = 0; x < width - gutter; ++x) {
    const filled = (height * level.peak(start + x * step, start + (x + 1) * step)) / full;
    context.fillRect(gutter + x, top + height - filled, 1, filled);
  }
  context.fillStyle = palette.text("text");
  context.fillText(`${bytesText(full)} ${isNearFull ? "capacity" : "peak"}`, gutter + 4, top + 9);
}

function paintAxis({ context, palette, gutter, width, start, end }) {
  const perPixel = (end - start) / (width - gutter);
  const least = Math.max(1, perPixel * (24 + 6.5 * momentText(end, 100 * perPixel).length));
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((factor) => decade * factor >= least);
  context.clearRect(0, 0, width, axisHeight);
  for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
    const x = gutter + (time - start) / perPixel;
    const text = momentText(time, step, end);
    context.fillStyle = palette.text("faded");
    context.fillRect(Math.round(x), 6, 1, axisHeight - 9);
    context.fillStyle = palette.text("quiet");
    if (x + 5 + context.measureText(text).width <= width) context.fillText(text, x + 5, 11);
  }
}
