// Stacked columns over time, and the axes that they share with the chart.

import { h } from './dom.js';
import { amount, clock, day, number } from './format.js';

/** @import { Unit } from './types.js' */
/** @typedef {{start: number, end: number, parts: number[], label: string}} Column its times are in ms */

/** Round values from 0 to above the peak. Powers of two stay round in MB, GB and TB. @param {number} peak @param {Unit} unit */
export function gridLevels(peak, unit) {
  const least = unit === 'mem' ? 1024 : 1;
  const step = Math.max(least, 2 ** Math.ceil(Math.log2(peak / 5)));
  return Array.from({ length: Math.max(2, Math.floor(peak / step) + 1) + 1 }, (_, i) => i * step);
}

/** @param {number} level @param {Unit} unit */
export const levelLabel = (level, unit) => (unit === 'mem' && level ? amount(level, unit) : number(level));

/** @param {number[]} levels the last is the top @param {(level: number) => string} label */
export const grid = (levels, label) =>
  levels.map((level) => h('div.level', { style: `top:${100 - (100 * level) / levels[levels.length - 1]}%` }, h('span', label(level))));

const [second, minute, hour, wholeDay] = [1000, 60_000, 3_600_000, 86_400_000];
const tickSteps = [1, 2, 5, 15, 30].map((n) => n * second)
  .concat([1, 3, 5, 15, 30].map((n) => n * minute), [1, 3, 6, 12].map((n) => n * hour), [1, 2, 7, 14, 28].map((n) => n * wholeDay));

/** Up to five round local times beneath a plot. @param {number} start @param {number} end */
export function timeAxis(start, end) {
  const step = tickSteps.find((length) => (end - start) / length <= 5) ?? 56 * wholeDay;
  const latest = end - ((end - new Date(end).getTimezoneOffset() * minute) % Math.min(step, wholeDay));
  const ticks = Array.from({ length: Math.floor((latest - start) / step) + 1 }, (_, i) => latest - i * step);
  return h('div.times', ticks.map((time) =>
    h('span', { key: time, style: `left:${(100 * (time - start)) / (end - start)}%` },
      step >= wholeDay ? day(time + hour) : clock(time).slice(0, step < minute ? 8 : 5))));
}

/**
 * @param {string} label what the picture shows @param {Column[]} columns at least one, in the order of time
 * @param {string[]} kinds the class of each part, from the bottom up @param {number[]} levels @param {(level: number) => string} write
 */
export function stacked(label, columns, kinds, levels, write) {
  const [start, end, top] = [columns[0].start, columns[columns.length - 1].end, levels[levels.length - 1]];
  return h('div.chart',
    h('div.plot.columns-plot', { role: 'img', 'aria-label': label },
      grid(levels, write),
      columns.map((column) => h('div.column', {
        title: column.label, style: `left:${(100 * (column.start - start)) / (end - start)}%;width:${(100 * (column.end - column.start)) / (end - start)}%`,
      }, column.parts.map((part, i) => part > 0 && h('span.part', { class: kinds[i], style: `height:${Math.min(100, (100 * part) / top)}%` }))))),
    timeAxis(start, end));
}
