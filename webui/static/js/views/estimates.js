import { list } from '../api.js';
import { now } from '../cluster.js';
import { h } from '../dom.js';
import { ago, count, left, sentence, size } from '../format.js';
import { answer, badge, empty, heading, table } from '../parts.js';
import { Watch } from '../watch.js';

/** @import { Estimate } from '../types.js' */

/** @type {import('../route.js').View} */
export function estimatesView(until) {
  /** @type {Watch<Estimate[]>} */
  const estimates = new Watch(until, (signal) => list('estimates', signal));
  return () => [
    heading('Estimates', 'The room that each source asks for. Its newest estimate replaces the last, and expires.'),
    h('section.card', { id: 'estimates', 'aria-label': 'Estimates' }, answer(estimates, estimateTable)),
  ];
}

/** @param {Estimate[]} estimates */
function estimateTable(estimates) {
  if (estimates.length === 0) return empty('No estimates', 'An estimate has Bobbin lease room before a job needs it. It comes from an estimator in the config, or by the API.');
  return table(estimates, ({ source }) => ({ key: source, 'data-estimate': source }), [
    ['Source', (e) => [h('strong', e.source), h('p.muted', e.kind)], 'name'],
    ['State', state, 'state'],
    ['Asks for', (e) => (e.capacity.length === 0 ? h('span.muted', 'nothing') : e.capacity.map((c) =>
      h('p', `${count(c.containers, 'container')} of ${size(c)}`, c.label && [' ', badge('plain', `label: ${c.label}`)])))],
    ['Updated', (e) => (e.updated ? ago(e.updated) : h('span.muted', 'never')), 'figure'],
    ['Expires', ({ expires }) => (!expires ? h('span.muted', '–') : Date.parse(expires) > now() ? `in ${left(expires)}` : 'expired'), 'figure'],
  ]);
}

/** @param {Estimate} estimate */
const state = ({ state: name, restarts, message }) => [
  h('span.marks', badge(name === 'ok' ? 'good' : name === 'starting' ? 'plain' : name === 'unmet' ? 'warn' : 'bad', name), restarts > 0 && badge('plain', count(restarts, 'restart'))),
  message && h('p.muted', sentence(message)),
];
