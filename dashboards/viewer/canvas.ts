// What the plots draw themselves, beside uPlot's lines.
import type uPlot from "uplot";
import { colorOf } from "./format";
import type { Mark } from "./model";

function clipped(plot: uPlot, draw: (context: CanvasRenderingContext2D) => void) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  draw(ctx);
  ctx.restore();
}

export function drawMarks(plot: uPlot, marks: Mark[]) {
  const { top, height } = plot.bbox;
  clipped(plot, (context) => {
    for (const mark of marks) {
      const left = plot.valToPos(mark.from, "x", true);
      const width = plot.valToPos(mark.to, "x", true) - left;
      context.fillStyle = colorOf(mark.color);
      context.globalAlpha = 0.14;
      context.fillRect(left, top, width, height);
      context.globalAlpha = 0.55;
      context.fillRect(left, top, devicePixelRatio, height);
      context.globalAlpha = 1;
      context.fillRect(left - 2 * devicePixelRatio, top, width + 5 * devicePixelRatio, 3 * devicePixelRatio);
    }
  });
}

/** Stacked bars that are never too small to see: one lost packet must show beside a million. */
export function drawBars(plot: uPlot, colors: string[], least: number) {
  const [times = [], ...series] = plot.data as number[][];
  const step = times.reduce((shortest, time, at) => Math.min(shortest, time - (times[at - 1] ?? -Infinity)), Infinity);
  const width = Number.isFinite(step) ? plot.valToPos(step, "x", true) - plot.valToPos(0, "x", true) : 0;
  const floor = plot.valToPos(0, "y", true);
  clipped(plot, (context) => {
    times.forEach((time, at) => {
      let base = floor;
      series.forEach((values, index) => {
        const value = values[at];
        if (value && plot.series[index + 1]?.show) {
          const height = Math.max(floor - plot.valToPos(value, "y", true), least);
          base -= height;
          context.fillStyle = colors[index] ?? "";
          context.fillRect(plot.valToPos(time, "x", true), base, Math.max(0.9 * Math.min(width, 12 * least), least), height);
        }
      });
    });
  });
}
