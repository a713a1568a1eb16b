/**
 * Works out one frame's lines of pixels. A pixel mixes a strip's layers by how much of its time they fill, so that gaps
 * too small to see still make it paler.
 */
class Shader {
  constructor(frame) {
    this.frame = frame;
    this.samples = new Map(); // by lane, as all the workers of a rank share one
    this.mixed = new Float32Array(3 * frame.pixels);
    this.open = new Float32Array(frame.pixels); // how much of each pixel no layer has filled yet
  }

  /** Writes a line of pixels to `out`, and returns the labels of the bars that are wide enough for one. */
  shade(layers, out) {
    const { mixed, open } = this;
    mixed.fill(0);
    open.fill(1);
    for (const layer of layers) this.#mixIn(layer);
    const track = this.frame.palette.channels("track");
    for (let pixel = 0; pixel < open.length; ++pixel) {
      for (let channel = 0; channel < 3; ++channel) {
        out[4 * pixel + channel] = mixed[3 * pixel + channel] + open[pixel] * track[channel];
      }
      out[4 * pixel + 3] = 255;
    }
    return layers.length > 0 && layers[0].style !== idleStyle ? this.#outline(layers[0], out) : [];
  }

  #sample(lane) {
    if (!this.samples.has(lane)) {
      const { start, step, pixels } = this.frame;
      const sample = { cover: new Float32Array(pixels), bars: new Int32Array(pixels) };
      lane.sample(start, step, sample.cover, sample.bars);
      this.samples.set(lane, sample);
    }
    return this.samples.get(lane);
  }

  #mixIn({ lane, style }) {
    const { mixed, open } = this;
    const { mode, palette } = this.frame;
    if (style === idleStyle && mode !== "idle") return;
    const { cover, bars } = this.#sample(lane);
    const faintest = style === idleStyle ? 0 : 0.25; // a lone brief task should not vanish
    let type = -1;
    let colour;
    for (let pixel = 0; pixel < open.length; ++pixel) {
      if (cover[pixel] <= 0) continue;
      if (lane.types[bars[pixel]] !== type) colour = palette.channels(style.colour((type = lane.types[bars[pixel]]), mode));
      const share = Math.min(open[pixel], Math.max(cover[pixel], faintest));
      open[pixel] -= share;
      for (let channel = 0; channel < 3; ++channel) mixed[3 * pixel + channel] += share * colour[channel];
    }
  }

  /** Sets wide bars apart from the next one. */
  #outline({ lane, style }, out) {
    const { cover, bars } = this.#sample(lane);
    const { scale, mode, pixels } = this.frame;
    const labels = [];
    for (let from = 0, to = 1; from < pixels; from = to++) {
      if (cover[from] < 0.5) continue;
      while (to < pixels && cover[to] >= 0.5 && bars[to] === bars[from]) ++to;
      if (to - from >= 4 * scale && to < pixels) out[4 * (to - 1) + 3] = 110;
      if (to - from < 36 * scale || !style.isLabelled) continue;
      const type = lane.types[bars[from]];
      labels.push({ text: style.label(type), colour: style.colour(type, mode), from, to });
    }
    return labels;
  }
}
