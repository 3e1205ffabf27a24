import { get } from '../api.js';
import { legend, newChart } from '../chart.js';
import { choice, command, unitChoice } from '../controls.js';
import { uncordon } from '../dialogs/cordon.js';
import { flexNodes } from '../dialogs/flex.js';
import { pause } from '../dialogs/pause.js';
import { h } from '../dom.js';
import { number, sentence } from '../format.js';
import { answer, card, heading, outside } from '../parts.js';
import { chosenUnit, set, setting } from '../route.js';
import { Watch } from '../watch.js';
import { waitsCard } from './waits.js';

/** @import { Health, Page, Sample, Status, Wait } from '../types.js' */

const minute = 60_000;

/** @type {[minutes: string, text: string][]} */
const spans = [['5', '5 min'], ['15', '15 min'], ['60', '1 h']];

/** @type {import('../route.js').View} */
export function overview(until) {
  /** @type {Watch<Page<Wait>>} */
  const waits = new Watch(until, (signal) => get('waits?limit=1000', signal));
  // The hour's history is large, so between two readings each status adds its own sample.
  /** @type {Watch<Page<Sample>>} */
  const past = new Watch(until, (signal) => get('history?limit=2000', signal), 5 * minute);
  const chart = newChart();
  let usualSpan = '';

  return (status) => {
    const samples = past.value?.items ?? [];
    const latest = samples.at(-1);
    if (!latest || Date.parse(latest.time) < Date.parse(status.time)) samples.push(status);
    if (past.value) usualSpan ||= Date.parse(status.time) - Date.parse(samples[0].time) > 10 * minute ? '15' : '5';
    const span = spans.find(([minutes]) => minutes === setting('span'))?.[0] ?? (usualSpan || '5');

    return [
      heading('Overview', `${status.framework.name}, ${status.framework.role ? `in the Mesos role ${status.framework.role}` : 'on Kubernetes'}`,
        !status.paused && command('Pause', pause, { id: 'pause' }),
        command('Flex nodes', flexNodes, { id: 'flex', class: 'primary' })),
      h('div.columns',
        h('div.stack',
          card('capacity', 'Capacity', [unitChoice(), choice('span', 'Period', spans, span, (minutes) => set('span', minutes))],
            past.failure && answer(past, () => ''),
            legend(status, chosenUnit()),
            chart(samples, chosenUnit(), Number(span) * minute)),
          waitsCard(waits)),
        h('div.stack',
          card('health', 'Health', '', h('ul.lines', status.health.map(healthLine))),
          nodesCard(status),
          status.cordoned.length > 0 && cordonsCard(status.cordoned))),
    ];
  };
}

const titles = new Map([
  ['mesos', 'Mesos'], ['kubernetes', 'Kubernetes'], ['resourcemanager', 'ResourceManager'], ['store', 'State store'], ['anchor', 'Anchor'],
]);

/** @param {Health} health */
const healthLine = ({ name, ok, message, url }) =>
  h('li', { key: name, 'data-health': name, 'data-ok': String(ok) },
    h('span', outside(url, titles.get(name) ?? name)),
    h('span.light', { class: ok ? 'good' : 'bad' }, ok ? 'Healthy' : 'Failing'),
    message && h('p.muted', sentence(message)));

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
