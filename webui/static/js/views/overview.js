import { get, query } from '../api.js';
import { legend, newChart } from '../chart.js';
import { command, select, unitChoice } from '../controls.js';
import { uncordon } from '../dialogs/cordon.js';
import { flexNodes } from '../dialogs/flex.js';
import { pause } from '../dialogs/pause.js';
import { h } from '../dom.js';
import { amount, cost, count, number, sentence } from '../format.js';
import { answer, card, empty, heading, outside } from '../parts.js';
import { chosenUnit, set, setting } from '../route.js';
import { Watch } from '../watch.js';
import { waitsCard } from './waits.js';

/** @import { Health, Page, Sample, Size, Status, Wait } from '../types.js' */

const minute = 60_000;

/** @type {[minutes: string, text: string][]} */
const spans = [['5', '5 min'], ['15', '15 min'], ['60', '1 hour'], ['1440', '24 hours'], ['10080', '7 days'], ['43200', '30 days'], ['129600', '90 days']];

const chosenSpan = () => spans.find(([minutes]) => minutes === setting('span'))?.[0];

/** @type {import('../route.js').View} */
export function overview(until) {
  /** @type {Watch<Page<Wait>>} */
  const waits = new Watch(until, (signal) => get('waits?limit=1000', signal));
  // The history is large, so between two readings each status adds its own sample.
  /** @type {Watch<Page<Sample>>} */
  const past = new Watch(until, (signal) => get(`history${query({ limit: '2000', since: `${Math.max(60, Number(chosenSpan() ?? 0))}m` })}`, signal), 5 * minute);
  const chart = newChart();
  let usualSpan = '';

  /** @param {{target: HTMLInputElement}} e */
  function chooseSpan({ target }) {
    set('span', target.value);
    past.refresh();
  }

  return (status) => {
    const samples = past.value?.items ?? [];
    const latest = samples.at(-1);
    if (!latest || Date.parse(latest.time) < Date.parse(status.time)) samples.push(status);
    if (past.value) usualSpan ||= Date.parse(status.time) - Date.parse(samples[0].time) > 10 * minute ? '15' : '5';
    const span = chosenSpan() ?? (usualSpan || '5');

    return [
      heading('Overview', `${status.framework.name}, ${status.framework.role ? `in the Mesos role ${status.framework.role}` : 'on Kubernetes'}`,
        !status.paused && command('Pause', pause, { id: 'pause' }),
        command('Flex nodes', flexNodes, { id: 'flex', class: 'primary' })),
      h('div.columns',
        h('div.stack',
          card('capacity', 'Capacity', [unitChoice(), select({ name: 'span', 'aria-label': 'Period', oninput: chooseSpan }, spans, span)],
            past.failure && answer(past, () => ''),
            legend(status, chosenUnit()),
            chart(samples, chosenUnit(), Number(span) * minute)),
          waitsCard(waits)),
        h('div.stack',
          card('health', 'Health', '', h('ul.lines', status.health.map(healthLine))),
          yarnCard(status),
          nodesCard(status),
          status.cordoned.length > 0 && cordonsCard(status.cordoned))),
    ];
  };
}

const titles = new Map([
  ['mesos', 'Mesos'], ['kubernetes', 'Kubernetes'], ['resourcemanager', 'ResourceManager'], ['store', 'State store'], ['anchor', 'Anchor'], ['history', 'History'],
]);

/** @param {Health} health */
const healthLine = ({ name, ok, message, url }) =>
  h('li', { key: name, 'data-health': name, 'data-ok': String(ok) },
    h('span', outside(url, titles.get(name) ?? name)),
    h('span.light', { class: ok ? 'good' : 'bad' }, ok ? 'Healthy' : 'Failing'),
    message && h('p.muted', sentence(message)));

/** The totals as the ResourceManager's own page has them. @param {Status} status */
function yarnCard({ yarn, overhead }) {
  const unit = chosenUnit();
  /** @param {string} id @param {string} title @param {Size} of @param {string} [meaning] */
  const line = (id, title, of, meaning) => h('li', { id }, h('span', title), h('b', amount(of[unit], unit)), meaning && h('p.muted', meaning));
  return card('yarn', 'YARN’s total', yarn && h('b', { id: 'yarn-total' }, amount(yarn.total[unit], unit)),
    yarn ? h('ul.lines',
      line('yarn-nodes', 'Bobbin’s nodes', yarn.nodes, `They take ${cost(overhead)} more as overhead.`),
      yarn.staticNodes > 0 && line('yarn-static', count(yarn.staticNodes, 'static node'), yarn.static, `Containers use ${amount(yarn.staticUsed[unit], unit)} there.`),
      line('yarn-anchor', 'The anchor', yarn.anchor, 'It is what the cluster could still grant. Nobody holds it.'),
      line('yarn-used', 'Used on all nodes', yarn.used)) : empty('Unknown', 'The ResourceManager is away.'));
}

/** @param {Status} status */
function nodesCard({ nodes, autoscale }) {
  return card('states', 'Nodes', '', h('ul.lines',
    ['Running', 'Staging', 'Pending', 'Stopping'].map((title) => {
      const state = title.toLowerCase();
      return h('li', h('a', { href: `#/nodes?state=${state}` }, title),
        h('b', { id: `nodes-${state}`, class: !nodes[state] && 'muted' }, number(nodes[state] ?? 0)));
    }),
    autoscale && h('li', h('span', 'Autoscaled'), h('b', number(autoscale.nodes)),
      h('p.muted', `Between ${number(autoscale.min)} and ${number(autoscale.max)}, of the profile ${autoscale.profile}.`))));
}

/** @param {string[]} hosts */
const cordonsCard = (hosts) =>
  card('cordons', 'Cordoned hosts', '', h('ul.lines', hosts.map((host) =>
    h('li', { key: host }, h('span', host), command('Uncordon', () => uncordon(host), { class: 'small', 'aria-label': `Uncordon ${host}` })))));
