import { escaped, list } from '../api.js';
import { command } from '../controls.js';
import { flexNodes } from '../dialogs/flex.js';
import { h } from '../dom.js';
import { cost, isNone, number, size } from '../format.js';
import { answer, badge, card, empty, heading, table } from '../parts.js';
import { Watch } from '../watch.js';

/** @import { Executor, Profile, Status } from '../types.js' */

/** @type {import('../route.js').View} */
export function profilesView(until) {
  /** @type {Watch<Profile[]>} */
  const profiles = new Watch(until, (signal) => list('profiles', signal));
  /** @type {Watch<Executor[]>} */
  const executors = new Watch(until, (signal) => list('executors', signal));

  return ({ autoscale }) => [
    heading('Profiles', 'A profile is a node’s fixed size. An elastic node grows beyond it by leases.'),
    h('div.stack',
      h('section.card', { id: 'profiles', 'aria-label': 'Profiles' }, answer(profiles, (all) => profileTable(all, autoscale))),
      card('executors', 'Executors', '', answer(executors, (all) => table(all, ({ name }) => ({ key: name }), [
        ['Executor', (executor) => h('strong', executor.name), 'name'],
        ['Overhead of a node', (executor) => cost(executor.overhead), 'figure'],
        ['Nodes', (executor) => number(executor.nodes), 'figure'],
      ])))),
  ];
}

/** @param {Profile[]} profiles @param {Status['autoscale']} autoscale */
function profileTable(profiles, autoscale) {
  if (profiles.length === 0) return empty('No profiles', ['Add one under ', h('code', 'profiles'), ' in the config, and reload it.']);
  return table(profiles, ({ name }) => ({ key: name, 'data-profile': name }), [
    ['Profile', (p) => h('span.marks', h('strong', p.name),
      p.elastic && badge('good', 'elastic'), p.revocable && badge('warn', 'revocable'), p.label && badge('plain', `label: ${p.label}`)), 'name'],
    ['Executor', (p) => p.executor],
    ['Priority', (p) => p.priority, 'figure'],
    ['Fixed size', (p) => (isNone(p) ? h('span.muted', 'none') : size(p)), 'figure'],
    ['With overhead', (p) => cost(p.cost), 'figure'],
    ['Nodes', (p) => [
      h('a', { href: escaped`#/nodes?profile=${p.name}` }, number(p.count)),
      autoscale?.profile === p.name && h('span.muted', ` + ${number(autoscale.nodes)} autoscaled`),
    ], 'figure'],
    ['Actions', (p) => command('Flex', () => flexNodes(p.name), { class: 'small', 'aria-label': `Flex ${p.name}` }), 'actions'],
  ]);
}
