// The chart of a network's energy, step by step.

import { counted, rounded, svg } from "./dom.js";
import { least, most } from "./look.js";

const [width, height] = [360, 210];
const [left, right, top, bottom] = [56, width - 10, 10, height - 24];

// Returns the chart, with a ball at one step.
export function energyChart(energies, step) {
  const [low, high, last] = [least(energies), most(energies), energies.length - 1];
  const x = (i) => left + ((right - left) * i) / (last || 1);
  const y = (energy) => bottom - 12 - ((bottom - 12 - top) * (energy - low)) / (high - low || 1);
  const line = (count) => `M${energies.slice(0, count).map((energy, i) => `${x(i)} ${y(energy)}`).join("L")}`;
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const description = `The energy goes from ${rounded(energies[0])} to ${rounded(energies[last])} in ${counted(last, "step")}`;
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    svg("path", { class: "area", d: `${line(step + 1)}V${bottom}H${left}Z` }),
    svg("path", { d: `M${left} ${top}V${bottom}H${right}` }),
    svg("path", { d: line(last + 1) }),
    svg("path", { class: "past", d: line(step + 1) }),
    svg("circle", { cx: x(step), cy: y(energies[step]), r: 6 }),
    high > low ? label(rounded(high), left - 10, y(high) + 4, "end") : null,
    label(rounded(low), left - 10, y(low) + 4, "end"),
    label("the cue", left, height - 6, "start"),
    label(counted(last, "flip"), right, height - 6, "end"));
}
