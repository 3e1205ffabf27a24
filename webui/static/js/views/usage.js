// Who has leased and used what, and what that has saved.

import { asFailure, download, escaped, get, query } from '../api.js';
import { gridLevels, levelLabel, stacked } from '../columns.js';
import { button, choice, select, unitChoice } from '../controls.js';
import { announce } from '../dialogs/ask.js';
import { h } from '../dom.js';
import { amount, date, hours, inHours, lasting, number, size } from '../format.js';
import { answer, card, empty, heading, note, table } from '../parts.js';
import { chosenUnit, set, setting } from '../route.js';
import { block, swatches } from '../scale.js';
import { Watch } from '../watch.js';
import { listOf } from './applications.js';

/** @import { Consumption, Report, Savings, Unit, Usage } from '../types.js' */

const mostRows = 100;
const steps = 48;
/** So many queues or users have a colour of their own. */
const mostSeries = 5;

/** @type {[value: string, text: string][]} */
const periods = [['1h', 'The last hour'], ['24h', 'The last 24 hours'], ['7d', 'The last 7 days'], ['30d', 'The last 30 days'], ['90d', 'The last 90 days'], ['days', 'Choose the days']];

const by = () => setting('by') || 'queue';
const chosenPeriod = () => setting('period') || '24h';

/** The start of a day by the browser's clock. @param {string} text as a date input has it @param {number} later in days */
function midnight(text, later) {
  const time = new Date(`${text}T00:00`);
  time.setDate(time.getDate() + later);
  return Number.isNaN(time.getTime()) ? '' : time.toISOString();
}

/** @returns {Record<string, string>} */
const period = () => (chosenPeriod() === 'days' ? { since: midnight(setting('from'), 0) || '90d', until: midnight(setting('to'), 1) } : { since: chosenPeriod() });

/** @type {import('../route.js').View} */
export function usageView(until) {
  /** @type {Watch<Report>} */
  const report = new Watch(until, (signal) => get(`usage${query({ by: by(), ...period(), limit: String(mostRows), steps: String(steps) })}`, signal), 30_000);
  /** @type {Watch<Savings>} */
  const savings = new Watch(until, (signal) => get(`savings${query(period())}`, signal), 30_000);

  /** @param {string} name @param {string} value */
  function choose(name, value) {
    set(name, value);
    report.refresh();
    savings.refresh();
  }
  /** @param {{target: HTMLInputElement}} e */
  const oninput = ({ target }) => choose(target.name, target.value);
  const save = () => download(`usage.csv${query({ by: by(), ...period() })}`, `usage-by-${by()}.csv`).catch((error) => announce(asFailure(error).message));

  return () => [
    heading('Usage', 'Leased is what Bobbin held from the cluster. Used is what YARN allocated to containers.', button('Download CSV', save, { id: 'csv' })),
    h('div.stack',
      h('section.card', { id: 'usage', 'aria-label': 'Usage' },
        h('div.card-head.filters',
          select({ name: 'period', 'aria-label': 'Period', oninput }, periods, chosenPeriod()),
          chosenPeriod() === 'days' && [
            h('input.day', { name: 'from', type: 'date', value: setting('from'), 'aria-label': 'First day', oninput }),
            h('input.day', { name: 'to', type: 'date', value: setting('to'), 'aria-label': 'Last day', oninput }),
          ],
          h('div.row.choices', choice('by', 'Rows', [['queue', 'Queues'], ['user', 'Users'], ['application', 'Applications']], by(), (value) => choose('by', value)), unitChoice())),
        answer(report, reportOf)),
      card('savings', 'Savings', '', answer(savings, savingsOf))),
  ];
}

/** @param {Consumption | undefined} of @param {Unit} unit */
const leased = (of, unit) => (unit === 'mem' ? of?.leasedMBSeconds : of?.leasedVcoreSeconds) ?? 0;

/** @param {Report} report */
function reportOf(report) {
  if (report.since === report.until) return empty('Nothing is known of this period', 'The history begins when a scheduler first keeps it, and goes back 90 days.');
  return [
    report.gapSeconds >= 1 && note('plain', `No scheduler was watching for ${lasting(report.gapSeconds)} of this period. That time is filled in from what the ResourceManager and the cluster remembered`),
    chart(report, chosenUnit()),
    usageTable(report),
    h('p.card-foot.muted', `From ${date(report.since)} to ${date(report.until)}. The rows in brackets bring the total to what the cluster has charged.`),
  ];
}

/** What was held on average in each step. @param {Report} report @param {Unit} unit */
function chart({ items, total, since, until, by: kind }, unit) {
  const own = items.filter((row) => row.kind === kind && row.steps).slice(0, mostSeries);
  const groups = [...own.map((row) => [row]), ...['idle', 'overhead'].map((other) => items.filter((row) => row.kind === other))];
  /** @type {[kind: string, title: string][]} */
  const series = [
    ...own.map((row, i) => /** @type {[string, string]} */ ([`series-${i}`, row.name])),
    ['container', own.length > 0 ? 'Others' : 'Applications'], ['held', 'Idle'], ['fixed', 'Overhead'],
  ];
  const [start, width] = [Date.parse(since), (Date.parse(until) - Date.parse(since)) / steps];
  const columns = (total.steps ?? []).map((all, i) => {
    const sums = groups.map((rows) => rows.reduce((sum, row) => sum + leased(row.steps?.[i], unit), 0));
    const parts = sums.toSpliced(own.length, 0, sums.reduce((rest, sum) => rest - sum, leased(all, unit))).map((sum) => Math.max(0, (1000 * sum) / width));
    const lines = series.flatMap(([, title], j) => (parts[j] >= 0.01 ? `${title}: ${amount(unit === 'mem' ? Math.round(parts[j]) : parts[j], unit)}` : []));
    return { start: start + i * width, end: start + (i + 1) * width, parts, label: [date(start + i * width), ...lines].join('\n') };
  });
  const peak = Math.max(...columns.map(({ parts }) => parts.reduce((sum, part) => sum + part, 0)));
  return columns.length > 0 && [
    h('div.card-bar', swatches(series.filter((_, j) => columns.some(({ parts }) => parts[j] >= 0.01)))),
    stacked('What was leased over time', columns, series.map(([name]) => name), gridLevels(peak, unit), (level) => levelLabel(level, unit)),
  ];
}

/** @param {Usage} row */
function nameOf({ name, kind, title, user, queue }) {
  if (kind === 'queue' || kind === 'user') return listOf(kind, name);
  if (kind !== 'application') return h(kind === 'total' ? 'strong' : 'span.muted', kind === 'total' ? 'Total' : name);
  return [h('a.clipped', { href: escaped`#/applications/${name}`, title }, title || name), h('p.muted', `${name} · ${user} · ${queue}`)];
}

/** @param {Report} report */
const usageTable = ({ items, total, by: kind }) => table([...items, total], (row) => ({ key: `${row.kind} ${row.name}`, 'data-kind': row.kind }), [
  [kind[0].toUpperCase() + kind.slice(1), nameOf, 'name'],
  ['Leased GB-hours', (row) => inHours(row.leasedMBSeconds, 'mem'), 'figure'],
  ['Used GB-hours', (row) => inHours(row.usedMBSeconds, 'mem'), 'figure'],
  ['Leased vcore-hours', (row) => inHours(row.leasedVcoreSeconds, 'cpu'), 'figure'],
  ['Used vcore-hours', (row) => inHours(row.usedVcoreSeconds, 'cpu'), 'figure'],
]);

/** @param {Savings} savings */
function savingsOf({ held, static: fixed, peak, assumptions }) {
  const unit = chosenUnit();
  const [ours, theirs] = [held, fixed].map((of) => (unit === 'mem' ? of.mbSeconds : of.vcoreSeconds));
  if (theirs === 0) return empty('Nothing to compare yet', 'No node has run in this period.');
  const percent = Math.round(100 * (1 - ours / theirs));
  return [
    h('div.to-scale',
      h('p', { id: 'saved' }, h('strong', `Bobbin has held ${number(Math.abs(percent))}% ${percent < 0 ? 'more' : 'less'} than a static cluster would have.`)),
      h('p', h('strong', 'Bobbin'), h('span.muted', hours(ours, unit))),
      h('div.track', block('leased', ours, Math.max(ours, theirs), {})),
      h('p', h('strong', 'Static'), h('span.muted', `${hours(theirs, unit)}, at the peak’s ${size(peak)}`)),
      h('div.track', block('fixed', theirs, Math.max(ours, theirs), {}))),
    h('div.card-foot.muted', h('p', assumptions.join(' '))),
  ];
}
