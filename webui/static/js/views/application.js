// One application: what it holds and waits for, and whose doing its waiting was.

import { escaped, get } from '../api.js';
import { knowsLoad, now } from '../cluster.js';
import { gridLevels, levelLabel, stacked } from '../columns.js';
import { unitChoice } from '../controls.js';
import { h } from '../dom.js';
import { amount, clock, count, date, hours, lasting, number, size } from '../format.js';
import { answer, badge, card, empty, facts, heading, nodeLink, note, outside, table, unknown } from '../parts.js';
import { chosenUnit } from '../route.js';
import { Watch } from '../watch.js';
import { applicationMarks, listOf } from './applications.js';

/** @import { Application, Step, Waited } from '../types.js' */

/** @type {{key: keyof Waited, title: string, meaning: string}[]} */
const parties = [
  { key: 'bobbin', title: 'Bobbin', meaning: 'leasing, or its own limits' },
  { key: 'cluster', title: 'The cluster', meaning: 'had no room to grant' },
  { key: 'yarn', title: 'YARN', meaning: 'scheduling, or its limits' },
  { key: 'unwatched', title: 'Unknown', meaning: 'no scheduler saw it' },
];

/** @type {import('../route.js').View} */
export function applicationView(until, id) {
  /** @type {Watch<Application>} */
  const watch = new Watch(until, (signal) => get(escaped`applications/${id}`, signal));
  return () => {
    const app = watch.value;
    return [
      heading([h('a.up', { href: '#/applications' }, 'Applications'), h('span.up', ' / '), app?.name || id], app && applicationMarks(app)),
      h('div.stack', watch.failure?.status === 404
        ? h('div.card', { id: 'gone' }, empty('There is no such application', 'The history goes back 90 days.', h('a', { href: '#/applications' }, 'Show all applications')))
        : answer(watch, details)),
    ];
  };
}

/** @param {Application} app */
function details(app) {
  return [
    app.waits.map((wait) => note(wait.stuck ? 'bad' : 'warn', `${count(wait.count, 'container')} ${wait.count === 1 ? 'waits' : 'wait'} (${wait.reason}): each ${wait.message}`)),
    h('div.columns',
      h('div.stack',
        card('waited', 'Time spent waiting', '', waitedCard(app)),
        app.timeline.length > 0 && card('held', 'What it held', unitChoice(), heldChart(app.timeline)),
        !app.ended && card('placements', 'Nodes', app.nodes?.length || '', placements(app))),
      card('about', 'About', '', about(app))),
  ];
}

/** @param {Step} step @param {number[]} parts @param {string} label */
function column({ time, seconds }, parts, label) {
  const start = Date.parse(time);
  return { start, end: start + 1000 * seconds, parts, label: `${clock(start)}: ${label}` };
}

/** @param {Application} app */
function waitedCard({ waited, reasons, timeline, started, ended }) {
  const life = ((ended ? Date.parse(ended) : now()) - Date.parse(started)) / 1000;
  const columns = timeline.map((step) =>
    column(step, parties.map(({ key }) => step.waited[key] / step.seconds), parties.map(({ key, title }) => `${title} ${lasting(step.waited[key])}`).join(', ')));
  return [
    h('dl.legend', parties.map(({ key, title, meaning }) =>
      h('div', h('dt', h('i.swatch', { class: key }), title), h('dd', { id: `waited-${key}` }, lasting(waited[key])), h('dd.muted', meaning)))),
    columns.length > 0 && stacked('The share of each moment in which it had a request without a container', columns, parties.map(({ key }) => key), [0, 0.5, 1], (share) => `${100 * share}%`),
    h('div.card-foot',
      h('span', { id: 'verdict' }, `It has waited for Bobbin during ${number(Math.round((1000 * waited.bobbin) / Math.max(life, 0.001)) / 10)}% of its ${lasting(life)}.`),
      h('span.marks', Object.entries(reasons).sort(([, a], [, b]) => b - a).map(([reason, seconds]) => badge('plain', `${reason}: ${lasting(seconds)}`)))),
  ];
}

/** @param {Step[]} timeline */
function heldChart(timeline) {
  const unit = chosenUnit();
  const levels = gridLevels(Math.max(...timeline.map((step) => step.holds[unit])), unit);
  return stacked('What its containers had', timeline.map((step) => column(step, [step.holds[unit]], amount(step.holds[unit], unit))), ['container'], levels, (level) => levelLabel(level, unit));
}

/** @param {Application} app */
function placements({ nodes = [], nodesUnknown }) {
  if (nodesUnknown || !knowsLoad()) return empty('Its nodes are unknown', nodesUnknown ?? 'The ResourceManager is away.');
  if (nodes.length === 0) return empty('No containers', 'It holds nothing at the moment.');
  return table(nodes, ({ address }) => ({ key: address }), [
    ['Node', ({ node, address }) => [node ? nodeLink(node) : badge('plain', 'static'), h('p.muted', address)], 'name'],
    ['Containers', ({ containers }) => number(containers), 'figure'],
    ['Size', size, 'figure'],
  ]);
}

/** @param {Application} app */
const about = (app) => facts([
  ['Links', outside(app.url, 'ResourceManager', '')],
  ['ID', h('span.id', app.id)],
  ['User', listOf('user', app.user)],
  ['Queue', listOf('queue', app.queue)],
  ['Type', app.type],
  ['Started', date(app.started)],
  ['Ended', app.ended && date(app.ended)],
  ['Asked for', app.asked.length > 0 && app.asked.map((c) => h('p', `${number(c.containers)} × ${size(c)}`, c.label && [' ', badge('plain', `label: ${c.label}`)]))],
  ['Holds', !app.ended && (knowsLoad() ? [h('p', size(app.holds)), h('p.muted', `${count(app.containers, 'container')}, ${count(app.leases, 'lease')}`)] : unknown())],
  ['Used', [h('p', hours(app.usedMBSeconds, 'mem')), h('p', hours(app.usedVcoreSeconds, 'cpu'))]],
  ['YARN says', app.diagnostics],
]);
