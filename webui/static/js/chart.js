// Demand, leases and use over time. Leases lie on top of the fixed size, so their upper edge is
// the room that YARN has, and the line of use runs beneath it.

import { h } from './dom.js';
import { amount, clock, number } from './format.js';
import { empty } from './parts.js';
import { redraw } from './watch.js';

/** @import { Sample, Unit } from './types.js' */

/** @type {{key: Exclude<keyof Sample, 'time'>, title: string, meaning: string}[]} */
const series = [
  { key: 'demand', title: 'Demand', meaning: 'waits for room' },
  { key: 'used', title: 'Used', meaning: 'by containers' },
  { key: 'leased', title: 'Leased', meaning: 'from the cluster as needed' },
  { key: 'fixed', title: 'Fixed', meaning: 'held by profiles' },
];

/** Samples further apart than this, in ms, are not joined: nothing is known of the time between. */
const gap = 15_000;

/** @param {Sample} sample */
const timeOf = (sample) => Date.parse(sample.time);

/** The present figures, which are also the chart's legend. @param {Sample} sample @param {Unit} unit */
export const legend = (sample, unit) =>
  h('dl.legend', series.map(({ key, title, meaning }) =>
    h('div', h('dt', h('i.swatch', { class: key }), title), h('dd', { id: `now-${key}` }, amount(sample[key][unit], unit)), h('dd.muted', meaning))));

/** Returns a function that draws a chart, which remembers where its cursor is. */
export function newChart() {
  /** @type {number | undefined} the time that the user points at */
  let cursor;
  /** @param {number} [time] */
  const point = (time) => {
    cursor = time;
    redraw();
  };

  /** @param {Sample[]} all oldest first, and at least one @param {Unit} unit @param {number} span in ms */
  return (all, unit, span) => {
    const end = timeOf(all[all.length - 1]);
    const samples = all.filter((sample) => timeOf(sample) >= end - span);
    const last = samples.length - 1;
    const index = nearest(samples, cursor ?? end);
    const chosen = samples[index];
    const peak = Math.max(...samples.flatMap((s) => [s.demand[unit], s.used[unit], s.fixed[unit] + s.leased[unit]]));
    const levels = gridLevels(peak, unit);
    /** @param {number} time */
    const x = (time) => 100 - (100 * (end - time)) / span;
    /** @param {number} value */
    const y = (value) => 100 - (100 * value) / levels[levels.length - 1];

    /** @param {PointerEvent & {currentTarget: Element}} e */
    const follow = (e) => {
      const box = e.currentTarget.getBoundingClientRect();
      point(end - (span * (box.right - e.clientX)) / box.width);
    };
    /** @type {Record<string, number>} */
    const moves = { ArrowLeft: index - 1, ArrowRight: index + 1, PageDown: index - 30, PageUp: index + 30, Home: 0, End: last };

    return h('div.chart',
      h('div.plot', {
        role: 'slider', tabindex: 0, 'aria-label': 'History', 'aria-valuemin': 0, 'aria-valuemax': last,
        // Without a cursor these stay still, or a screen reader would speak at every sample.
        'aria-valuenow': cursor === undefined ? 0 : index,
        'aria-valuetext': cursor === undefined ? 'Use the arrow keys to read the values' : spoken(chosen, unit),
        onpointerdown: follow, onpointermove: follow, onblur: () => point(),
        onpointerleave: (/** @type {PointerEvent} */ e) => e.pointerType === 'touch' || point(),
        onfocus: () => point(cursor ?? end),
        onkeydown(e) {
          if (e.key === 'Escape') point();
          if (!(e.key in moves) || e.altKey) return;
          e.preventDefault();
          point(timeOf(samples[Math.max(0, Math.min(last, moves[e.key]))]));
        },
      },
      shapes(samples, unit, x, y),
      levels.map((level) => h('div.level', { style: `top:${y(level)}%` }, h('span', unit === 'mem' && level ? amount(level, unit) : number(level)))),
      peak === 0 && empty('Nothing in this period', 'Run a job, and its demand and leases appear here.'),
      cursor !== undefined && readout(chosen, unit, x(timeOf(chosen)))),
      h('div.times', ticks(end, span).map((time) => h('span', { key: time, style: `left:${x(time)}%` }, clock(time).slice(0, 5)))));
  };
}

/** @param {Sample[]} samples @param {Unit} unit @param {(time: number) => number} x @param {(value: number) => number} y */
function shapes(samples, unit, x, y) {
  /** @type {Sample[][]} */
  const runs = [];
  samples.forEach((sample, i) => {
    if (i === 0 || timeOf(sample) - timeOf(samples[i - 1]) > gap) runs.push([]);
    runs[runs.length - 1].push(sample);
  });
  /** @param {Sample} sample @param {number} value */
  const at = (sample, value) => [x(timeOf(sample)).toFixed(2), y(value).toFixed(2)];

  // An area is a clipped box, so that it has the very pattern of the legend and of the nodes' bars.
  /** @param {string} kind @param {(sample: Sample) => number} height */
  const area = (kind, height) => {
    const outline = runs.flatMap((run) => [at(run[0], 0), ...run.map((s) => at(s, height(s))), at(run[run.length - 1], 0)]);
    return h('div.area', { class: kind, style: `clip-path:polygon(${outline.map(([a, b]) => `${a}% ${b}%`)})` });
  };
  /** @param {'used' | 'demand'} key */
  const line = (key) => h('path', { class: key, d: runs.map((run) => `M${run.map((s) => at(s, s[key][unit])).join(' ')}`).join('') });

  return [
    area('leased', (s) => s.fixed[unit] + s.leased[unit]),
    area('fixed', (s) => s.fixed[unit]),
    h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': true }, line('used'), line('demand')),
  ];
}

/** @param {Sample} sample @param {Unit} unit @param {number} percent */
const readout = (sample, unit, percent) =>
  h('div.cursor', { style: `left:${percent}%` }, h('div.readout', { class: percent > 40 && 'before' },
    h('strong', clock(sample.time)),
    series.map(({ key, title }) => h('div', h('i.swatch', { class: key }), title, h('b', amount(sample[key][unit], unit))))));

/** @param {Sample} sample @param {Unit} unit */
const spoken = (sample, unit) =>
  `${clock(sample.time)}: ${series.map(({ key }) => `${key} ${amount(sample[key][unit], unit)}`).join(', ')}`;

/** @param {Sample[]} samples @param {number} time */
function nearest(samples, time) {
  const distances = samples.map((sample) => Math.abs(timeOf(sample) - time));
  return distances.indexOf(Math.min(...distances));
}

/** Round values from 0 to above the peak. Powers of two stay round in MB, GB and TB. @param {number} peak @param {Unit} unit */
function gridLevels(peak, unit) {
  const least = unit === 'mem' ? 1024 : 1;
  const step = Math.max(least, 2 ** Math.ceil(Math.log2(peak / 5)));
  return Array.from({ length: Math.max(2, Math.floor(peak / step) + 1) + 1 }, (_, i) => i * step);
}

/** Round times within the span. @param {number} end @param {number} span */
function ticks(end, span) {
  const step = span > 15 * 60_000 ? span / 4 : span / 5;
  return Array.from({ length: span / step }, (_, i) => end - (end % step) - i * step);
}
