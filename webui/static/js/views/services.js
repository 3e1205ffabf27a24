import { list } from '../api.js';
import { command } from '../controls.js';
import { drainButton } from '../dialogs/drain.js';
import { flexService } from '../dialogs/flex.js';
import { h } from '../dom.js';
import { cost, count, number, sentence } from '../format.js';
import { answer, empty, heading, marks, nodeLink, outside, table } from '../parts.js';
import { Watch } from '../watch.js';

/** @import { Service } from '../types.js' */

/** @type {import('../route.js').View} */
export function servicesView(until) {
  /** @type {Watch<Service[]>} */
  const services = new Watch(until, (signal) => list('services', signal));
  return () => [
    heading('Services', 'What Bobbin runs beside the nodes, such as the JobHistory server.'),
    h('div.stack', { id: 'services' }, answer(services, (all) => (all.length > 0
      ? all.map(serviceCard)
      : h('div.card', empty('No services', ['Add one under ', h('code', 'services'), ' in the config, and reload it.']))))),
  ];
}

/** @param {Service} service */
function serviceCard({ name, cost: each, maxInstances, instances, addresses }) {
  const limit = maxInstances ? ` of at most ${number(maxInstances)}` : '';
  return h('section.card', { key: name, 'data-service': name, 'aria-label': name },
    h('div.card-head',
      h('div', h('h2', name), h('p.muted', `${count(instances.length, 'instance')}${limit}, at ${cost(each)} each`)),
      command('Flex', () => flexService(name), { class: 'small', 'aria-label': `Flex ${name}` })),
    instances.length === 0 ? empty('Not running', 'Flex it up to start an instance.') : table(instances, ({ id }) => ({ key: id, 'data-node': id }), [
      ['Instance', (instance) => nodeLink(instance.id, 'services'), 'name'],
      ['State', marks, 'state'],
      ['Host', ({ host, url, wait }) => (host ? outside(url, host) : wait && h('span.muted', sentence(wait.message))), 'wide'],
      ['Actions', (instance) => drainButton(instance, 'small'), 'actions'],
    ]),
    Object.keys(addresses).length > 0 && h('div.card-foot',
      h('span.muted', 'New nodes are told'),
      h('div', Object.entries(addresses).map(([property, address]) => h('p.id', `${property} = ${address}`)))));
}
