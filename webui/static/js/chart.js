// Demand, leases and use over time. Leases lie on top of the fixed size, so their upper edge is
// the room that YARN has, and the line of use runs beneath it.

import { grid, gridLevels, levelLabel, timeAxis } from './columns.js';
import { h } from './dom.js';
import { amount, moment } from './format.js';
import { empty } from './parts.js';
import { redraw } from './watch.js';

/** @import { Sample, Unit } from './types.js' */

/** @type {{key: 'demand' | 'used' | 'leased' | 'fixed', title: string, meaning: string}[]} */
const series = [
  { key: 'demand', title: 'Demand', meaning: 'waits for room' },
  { key: 'used', title: 'Used', meaning: 'by containers' },
  { key: 'leased', title: 'Leased', meaning: 'from the cluster as needed' },
  { key: 'fixed', title: 'Fixed', meaning: 'held by profiles' },
];

/** A sample is not joined to the last if it begins so many ms after that: nothing is known of the time between. */
const gap = 15_000;

/** @param {Sample} sample @param {typeof series[number]['key']} key @param {Unit} unit */
const figure = (sample, key, unit) => (sample.unknown && (key === 'used' || key === 'demand') ? 'unknown' : amount(sample[key][unit], unit));

/** @param {Sample} sample */
const timeOf = (sample) => Date.parse(sample.time);

/** The present figures, which are also the chart's legend. @param {Sample} sample @param {Unit} unit */
export const legend = (sample, unit) =>
  h('dl.legend', series.map(({ key, title, meaning }) =>
    h('div', h('dt', h('i.swatch', { class: key }), title), h('dd', { id: `now-${key}` }, figure(sample, key, unit)), h('dd.muted', meaning))));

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
    const x = (time) => Math.max(0, 100 - (100 * (end - time)) / span);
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
      grid(levels, (level) => levelLabel(level, unit)),
      peak === 0 && !chosen.unknown && empty('Nothing in this period', 'Run a job, and its demand and leases appear here.'),
      cursor !== undefined && readout(chosen, unit, x(timeOf(chosen)))),
      timeAxis(end - span, end));
  };
}

/** @param {Sample[]} samples @param {Unit} unit @param {(time: number) => number} x @param {(value: number) => number} y */
function shapes(samples, unit, x, y) {
  /** @param {Sample} sample */
  const startOf = (sample) => timeOf(sample) - 1000 * (sample.seconds ?? 0);
  /** The stretches without a break in which the samples are such. @param {(sample: Sample) => unknown} such */
  function runsOf(such) {
    /** @type {Sample[][]} */
    const runs = [];
    samples.forEach((sample, i) => {
      if (!such(sample)) return;
      if (i === 0 || !such(samples[i - 1]) || startOf(sample) - timeOf(samples[i - 1]) > gap) runs.push([]);
      runs[runs.length - 1].push(sample);
    });
    return runs;
  }
  /** @param {number} time @param {number} value */
  const at = (time, value) => [x(time).toFixed(2), y(value).toFixed(2)];
  /** A sample that stands for a long time is level throughout. @param {Sample[]} run @param {(sample: Sample) => number} height */
  const trace = (run, height) =>
    run.flatMap((s, i) => [...(i === 0 || s.gap ? [at(startOf(s), height(s))] : []), at(timeOf(s), height(s))]);

  // An area is a clipped box, so that it has the very pattern of the legend and of the nodes' bars.
  /** @param {string} kind @param {(sample: Sample) => number} height */
  const area = (kind, height) => {
    const outline = runsOf(() => true).flatMap((run) => [at(startOf(run[0]), 0), ...trace(run, height), at(timeOf(run[run.length - 1]), 0)]);
    return h('div.area', { class: kind, style: `clip-path:polygon(${outline.map(([a, b]) => `${a}% ${b}%`)})` });
  };
  /** @param {'used' | 'demand'} key */
  const line = (key) => h('path', { class: key, d: runsOf((s) => !s.unknown).map((run) => `M${trace(run, (s) => s[key][unit]).join(' ')}`).join('') });

  return [
    area('leased', (s) => s.fixed[unit] + s.leased[unit]),
    area('fixed', (s) => s.fixed[unit]),
    runsOf((s) => s.unknown).map((run) =>
      h('div.unwatched.stretch', { style: `left:${x(startOf(run[0]))}%;right:${100 - x(timeOf(run[run.length - 1]))}%` })),
    h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': true }, line('used'), line('demand')),
  ];
}

/** @param {Sample} sample @param {Unit} unit @param {number} percent */
const readout = (sample, unit, percent) =>
  h('div.cursor', { style: `left:${percent}%` }, h('div.readout', { class: percent > 40 && 'before' },
    h('strong', moment(sample.time)),
    sample.gap && h('p.muted', 'No scheduler was watching.'),
    series.map(({ key, title }) => h('div', h('i.swatch', { class: key }), title, h('b', figure(sample, key, unit))))));

/** @param {Sample} sample @param {Unit} unit */
const spoken = (sample, unit) =>
  `${moment(sample.time)}: ${series.map(({ key }) => `${key} ${figure(sample, key, unit)}`).join(', ')}`;

/** @param {Sample[]} samples @param {number} time */
function nearest(samples, time) {
  const distances = samples.map((sample) => Math.abs(timeOf(sample) - time));
  return distances.indexOf(Math.min(...distances));
}
