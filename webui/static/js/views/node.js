// One node, or one instance of a service.

import { escaped, get, list, query } from '../api.js';
import { isCordoned, pageOf } from '../cluster.js';
import { command, unitChoice } from '../controls.js';
import { cordon, uncordon } from '../dialogs/cordon.js';
import { drainButton } from '../dialogs/drain.js';
import { h } from '../dom.js';
import { ago, amount, cost, count, shortID, size } from '../format.js';
import { answer, badge, card, empty, facts, heading, marks, note, outside, table } from '../parts.js';
import { chosenUnit, path } from '../route.js';
import { block, extent, room, swatches } from '../scale.js';
import { Watch } from '../watch.js';
import { newLog } from './log.js';

/** @import { Container, Lease, Node, Page, Unit } from '../types.js' */

/** @type {import('../route.js').View} */
export function nodeView(until, id) {
  const [parent] = path();
  const ended = new AbortController();
  const alive = AbortSignal.any([until, ended.signal]);
  /** @type {Watch<Node>} */
  const watch = new Watch(alive, (signal) => get(escaped`nodes/${id}`, signal));
  /** @type {Watch<Container[]> | undefined} once there is a NodeManager to ask */
  let containers;
  /** @type {ReturnType<typeof newLog> | undefined} once it is launched */
  let log;
  /** @type {Watch<Page<Node>> | undefined} once the scheduler has said that no such node runs */
  let past;

  return () => {
    const gone = watch.failure?.status === 404;
    if (gone) {
      ended.abort();
      past ??= new Watch(until, (signal) => get(`nodes${query({ state: 'ended', q: id, limit: '1' })}`, signal), 60_000);
    }
    const node = watch.value ?? past?.value?.items[0];
    if (node && !node.service && ['running', 'stopping'].includes(node.state)) {
      containers ??= new Watch(alive, (signal) => list(escaped`nodes/${id}/containers`, signal));
    }
    if (node?.pod) log ??= newLog(until, node.id, undefined);
    if (node?.agent) log ??= newLog(until, node.id, node.service ? 'Service' : 'NodeManager');
    const host = node?.host;

    return [
      heading([h('a.up', { href: `#/${parent}` }, parent === 'services' ? 'Services' : 'Nodes'), h('span.up', ' / '), shortID(id)],
        node && !gone && marks(node),
        node && !gone && [
          host && (isCordoned(host) ? command('Uncordon the host', () => uncordon(host)) : command('Cordon the host', () => cordon(host), { id: 'cordon' })),
          drainButton(node),
        ]),
      h('div.stack',
        gone && h('div.card', { id: 'gone' },
          empty(node ? 'This node has ended' : 'There is no such node', 'The events may say what became of it. Its log can be read for as long as the cluster keeps it.',
            h('a', { href: escaped`#/events?q=${id}` }, 'Show its events'))),
        !gone && answer(watch, (known) => details(known, containers)),
        log?.()),
    ];
  };
}

/** @param {Node} node @param {Watch<Container[]> | undefined} containers */
function details(node, containers) {
  return [
    node.wait && note(node.wait.stuck ? 'bad' : 'warn', `It waits (${node.wait.reason}): ${node.wait.message}`),
    node.outdated.length > 0 && note('warn', `Changed since its launch: ${node.outdated.join(', ')}. A rolling restart brings it up to date`),
    h('div.columns',
      containers && h('div.stack',
        card('size', 'Size', unitChoice(), toScale(node, containers.value ?? [], chosenUnit())),
        card('containers', 'Containers', containers.value?.length || '', answer(containers, containerTable)),
        node.elastic && card('leases', 'Leases', node.leases.length || '', leaseTable(node.leases))),
      card('about', 'About', '', about(node))),
  ];
}

/** @param {Node} node @param {Container[]} containers @param {Unit} unit */
function toScale(node, containers, unit) {
  const taken = containers.reduce((sum, container) => sum + container[unit], 0);
  const full = Math.max(extent(node, unit), taken);
  return h('div.to-scale',
    h('p', h('strong', 'Room'), h('span.muted', `${amount(node.fixed[unit], unit)} fixed + ${amount(node.leased[unit], unit)} leased`)),
    room(node, unit, full),
    h('p', h('strong', 'Containers'), h('span.muted', amount(taken, unit))),
    h('div.track', containers.map((container) =>
      block('container', container[unit], full, { key: container.id, title: `${container.id}: ${size(container)}` },
        h('span', container.id.replace(/^.*_0*/, '#'))))),
    swatches([['fixed', 'Fixed'], ['leased', 'Lease'], ['held', 'Held for an estimate'], ['container', 'Container']]));
}

/** @param {Container[]} containers */
function containerTable(containers) {
  if (containers.length === 0) return empty('No containers', 'YARN runs nothing here at the moment.');
  return table(containers, ({ id }) => ({ key: id, 'data-container': id }), [
    ['Container', (c) => [
      h('span.id', c.id),
      h('p.id', h('a', { href: escaped`#/applications/${c.application}` }, c.application)),
    ], 'name'],
    ['User', (c) => c.user],
    ['State', (c) => badge(c.state === 'RUNNING' ? 'good' : 'plain', c.state.toLowerCase())],
    ['Size', size, 'figure'],
    ['Logs', (c) => outside(c.logs, 'Logs', ''), 'actions'],
  ]);
}

/** @param {Lease[]} leases */
function leaseTable(leases) {
  if (leases.length === 0) return empty('No leases', 'The node takes one from the cluster for each container that needs the room.');
  return table(leases, ({ id }) => ({ key: id }), [
    ['Lease', (lease) => [h('span.id', { title: lease.id }, lease.id.split('.', 2).join('.')), lease.held && [' ', badge('plain', 'held for an estimate')]], 'name'],
    ['Since', (lease) => ago(lease.since), 'figure'],
    ['Size', size, 'figure'],
  ]);
}

/** @param {Node} node */
function about(node) {
  const links = [
    outside(node.url, node.service ? 'Web pages' : 'NodeManager', ''),
    node.address && outside(pageOf('resourcemanager', '/cluster/nodes'), 'ResourceManager', ''),
    node.agent && outside(pageOf('mesos', escaped`/#/agents/${node.agent}`), 'Mesos agent', ''),
  ].filter(Boolean);
  const traits = [node.elastic && 'elastic', node.revocable && 'revocable', node.autoscaled && 'autoscaled'];
  return facts([
    ['Links', links.length > 0 && links.map((link) => h('p', link))],
    ['ID', h('span.id', node.id)],
    ['Service', node.service],
    ['Profile', node.profile && [node.profile, ...traits].filter(Boolean).join(', ')],
    ['Host', node.host],
    ['Pod', node.pod && h('span.id', node.pod)],
    ['At the RM', node.address],
    ['Label', node.label],
    ['Executor', node.executor],
    ['Priority', node.priority],
    ['Holds', node.host && `${cost(node.cost)}${node.elastic ? ', and its leases' : ''}`],
    ['Runs', node.masters > 0 && count(node.masters, 'ApplicationMaster')],
    ['Replaces', node.failures > 0 && `${count(node.failures, 'failure')} in a row`],
    ['Constraints', node.constraints.length > 0 && node.constraints.map((constraint) => h('p.id', constraint))],
    ['Ports', Object.keys(node.ports ?? {}).length > 0 &&
      Object.entries(node.ports ?? {}).map(([property, port]) => h('p', port, h('small.muted', property.replace(/^yarn\.nodemanager\./, ''))))],
  ]);
}
