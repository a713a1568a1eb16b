// The series that the timeline draws. Each answers a question about one pixel without visiting what lies inside it, so
// a frame takes about as long for a million tasks as for a thousand.

/** The first index from `low` to `high` whose value is above `limit`, or `high`. It is quickest near `low`. */
function firstAbove(values, limit, low = 0, high = values.length) {
  let reach = 1;
  for (; low + reach <= high && values[low + reach - 1] <= limit; reach *= 2) low += reach;
  for (high = Math.min(high, low + reach); low < high; ) {
    const middle = (low + high) >>> 1;
    if (values[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Bars in order, no two of which overlap. */
class Lane {
  /** For each bar: the gap before it, its length, its type, and the change in its detail. */
  constructor(numbers = []) {
    this.count = numbers.length / 4;
    this.starts = new Float64Array(this.count);
    this.ends = new Float64Array(this.count);
    this.types = new Uint32Array(this.count);
    this.details = new Float64Array(this.count);
    this.lengthBefore = new Float64Array(this.count + 1);
    for (let bar = 0, time = 0, detail = 0; bar < this.count; ++bar) {
      this.starts[bar] = time += numbers[4 * bar];
      this.ends[bar] = time += numbers[4 * bar + 1];
      this.types[bar] = numbers[4 * bar + 2];
      this.details[bar] = detail += numbers[4 * bar + 3];
      this.lengthBefore[bar + 1] = this.lengthBefore[bar] + numbers[4 * bar + 1];
    }
  }

  /** The bar nearest to `time`, or -1 if none is within `slack` of it. */
  barAt(time, slack) {
    const next = firstAbove(this.ends, time);
    const ahead = next < this.count ? this.starts[next] - time : Infinity;
    const behind = next > 0 ? time - this.ends[next - 1] : Infinity;
    return Math.min(ahead, behind) > slack ? -1 : ahead <= behind ? next : next - 1;
  }

  /**
   * For each pixel of `step` from `start` on, puts in `cover` the part of it that bars fill, and in `bars` the one in
   * the middle of that part.
   */
  sample(start, step, cover, bars) {
    const { starts, ends, lengthBefore, count } = this;
    let first = 0;
    let filled = 0;
    for (let pixel = -1; pixel < cover.length; ++pixel) {
      const time = start + (pixel + 1) * step;
      const last = firstAbove(ends, time, first);
      const total = lengthBefore[last] + (last < count ? Math.max(0, time - starts[last]) : 0);
      if (pixel >= 0) {
        cover[pixel] = (total - filled) / step;
        bars[pixel] = firstAbove(lengthBefore, (total + filled) / 2, first + 1, Math.min(last + 1, count)) - 1;
      }
      first = last;
      filled = total;
    }
  }
}

/** A level that changes in steps. */
class Level {
  static block = 256;

  /** For each step, the change in time and in level. */
  constructor(numbers) {
    this.times = new Float64Array(numbers.length / 2);
    this.levels = new Float64Array(numbers.length / 2);
    this.blockPeaks = new Float64Array(Math.ceil(this.times.length / Level.block));
    for (let step = 0, time = 0, level = 0; step < this.times.length; ++step) {
      this.times[step] = time += numbers[2 * step];
      this.levels[step] = level += numbers[2 * step + 1];
      const block = Math.floor(step / Level.block);
      this.blockPeaks[block] = Math.max(this.blockPeaks[block], level);
    }
  }

  peak(start, end) {
    const first = firstAbove(this.times, start);
    const last = firstAbove(this.times, end, first);
    let peak = first > 0 ? this.levels[first - 1] : 0;
    for (let step = first; step < last; ) {
      const isWholeBlock = step % Level.block === 0 && step + Level.block <= last;
      peak = Math.max(peak, isWholeBlock ? this.blockPeaks[step / Level.block] : this.levels[step]);
      step += isWholeBlock ? Level.block : 1;
    }
    return peak;
  }
}
