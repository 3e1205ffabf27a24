// The preview of a request that the API can run dry.

import { send } from '../api.js';
import { h } from '../dom.js';
import { count, number, shortID, size, some } from '../format.js';
import { note } from '../parts.js';

/** @import { Change, Hit, Node } from '../types.js' */

const mostListed = 6;

/**
 * Runs a request dry, and returns what it would do and how to do exactly that.
 * @param {string} method @param {string} path @param {object} body
 */
export async function dryRun(method, path, body) {
  /** @type {Change} */
  const change = await send(method, path, { ...body, dryRun: true });
  return {
    change,
    /** @returns {Promise<Change>} */
    commit: () => send(method, path, { ...body, plan: change.plan }),
  };
}

/** @param {Node[]} nodes */
export function counted(nodes) {
  const instances = nodes.filter((node) => node.service).length;
  if (instances === 0 || instances === nodes.length) return count(nodes.length, instances > 0 ? 'instance' : 'node');
  return `${count(nodes.length - instances, 'node')} and ${count(instances, 'service instance')}`;
}

/** @param {Change} change @param {string} removal what becomes of those that go, such as "Drains" */
export function effectOf({ added, removed, upgraded = [], evicted = [], hit = [], hosts, warnings }, removal) {
  return [
    added.length + removed.length + upgraded.length === 0 && h('p', 'Nothing would change.'),
    upgraded.length > 0 && [h('p', h('strong', `Upgrades ${counted(upgraded)} in place`)), h('p.muted', 'Only Bobbin’s binary changes there, and nothing stops.')],
    removed.length > 0 && [h('p', h('strong', `${removal} ${counted(removed)}`)), nodeList(removed)],
    hit.length > 0 && [h('p', h('strong', `Hits ${count(hit.length, 'running application')}`)), hitList(hit)],
    added.length > 0 && [
      h('p', h('strong', `Adds ${counted(added)}`)),
      hosts.length > 0 && h('p.muted', `There is room now on ${some([...new Set(hosts)], mostListed)}.`),
    ],
    evicted.length > 0 && [h('p', h('strong', `Drains ${counted(evicted)} of lower priority to make room`)), nodeList(evicted)],
    warnings.map((warning) => note('warn', warning)),
  ];
}

/** The API has the worst hit first. @param {Hit[]} hits */
const hitList = (hits) => h('ul.listed',
  hits.slice(0, mostListed).map(({ application, user, containers, master, nodes }) =>
    h('li', h('span', h('span.id', application), user && h('span.muted', ` of ${user}`)),
      h('span.muted', `${containers > 0 ? count(containers, 'container') : 'shuffle output and logs'} on ${count(nodes, 'node')}${master ? ', with its ApplicationMaster' : ''}`))),
  hits.length > mostListed && h('li.muted', `and ${number(hits.length - mostListed)} more`));

/** Those with the most to lose come first, since only a few are listed. @param {Node[]} nodes */
export const nodeList = (nodes) => h('ul.listed',
  nodes.toSorted((a, b) => stake(b) - stake(a)).slice(0, mostListed).map((node) =>
    h('li', h('span', h('span.id', shortID(node.id)), node.host && h('span.muted', ` on ${node.host}`)), h('span.muted', load(node)))),
  nodes.length > mostListed && h('li.muted', `and ${number(nodes.length - mostListed)} more`));

/** @param {Node} node */
const stake = ({ masters, used, loss }) =>
  [loss?.ended?.count, loss?.running?.count, used.mem || loss?.containers, loss?.unknown, masters].findLastIndex(Boolean);

/** What would be lost with a node. It is idle only if a dry run has found it so. @param {Node} node */
function load({ state, used, masters, loss }) {
  const parts = [
    loss?.containers && count(loss.containers, 'container'),
    used.mem && `${size(used)} in use`,
    masters && count(masters, 'ApplicationMaster'),
    loss?.running?.count && `shuffle output and logs of ${some(loss.running.ids, 2, loss.running.count)}`,
    loss?.ended?.count && `logs of ${some(loss.ended.ids, 2, loss.ended.count)}`,
    loss?.unknown,
  ];
  return parts.filter(Boolean).join(', ') || (loss && state === 'running' ? 'idle' : state);
}
