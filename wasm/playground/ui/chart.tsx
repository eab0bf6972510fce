import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clipped } from "./format.js";

export const colourOf = (series: number): string => `var(--series-${series % 8})`;

interface ChartProps {
  label: string;
  draw: (width: number) => Plot.PlotOptions;
  /** Names and their colours. Plot's own legend is HTML, which a download would lose. */
  legend?: [name: string, colour: string][];
}

function legendMarks(entries: [string, string][], width: number, left: number): { marks: Plot.Markish[]; height: number } {
  let [x, y] = [0, 0];
  const placed = entries.map(([name, fill]) => {
    const text = `● ${clipped(name, 30)}`;
    const room = 7 * text.length + 14;
    if (x > 0 && x + room > width) [x, y] = [0, y + 18];
    x += room;
    return { text, fill, dx: x - room - left, dy: y };
  });
  const height = entries.length > 0 ? y + 20 : 0;
  const marks = placed.map(({ text, dy, ...rest }) =>
    Plot.text([text], { ...rest, frameAnchor: "top-left", dy: dy - height - 6, fontWeight: 600 }),
  );
  return { marks, height };
}

export function Chart({ label, draw, legend = [] }: ChartProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => requestAnimationFrame(() => setWidth(entry?.contentRect.width ?? 0)));
    if (frame.current) observer.observe(frame.current);
    setWidth(frame.current?.clientWidth ?? 0);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (width === 0) return;
    const { marks = [], height = 320, marginLeft = 56, ...options } = draw(width);
    const key = legendMarks(legend, width, marginLeft);
    const plot = Plot.plot({
      width,
      height: height + key.height,
      marginLeft,
      marginTop: 26 + key.height,
      marginBottom: 40,
      ariaLabel: label,
      style: { fontSize: "12px", fontFamily: "inherit" },
      marks: [...marks, ...key.marks],
      ...options,
    });
    plot.setAttribute("role", "img");
    frame.current?.replaceChildren(plot);
  });
  return <div class="chart" ref={frame} />;
}
