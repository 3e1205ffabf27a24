import { list } from '../api.js';
import { knowsLoad } from '../cluster.js';
import { command, named, select, unitChoice } from '../controls.js';
import { cordon } from '../dialogs/cordon.js';
import { drainButton } from '../dialogs/drain.js';
import { flexNodes } from '../dialogs/flex.js';
import { restart } from '../dialogs/rollout.js';
import { h } from '../dom.js';
import { amount, number, sentence } from '../format.js';
import { newPager } from '../pager.js';
import { answer, empty, heading, marks, nodeLink, table, unknown } from '../parts.js';
import { chosenUnit, setting } from '../route.js';
import { bar, extent, swatches } from '../scale.js';
import { Watch } from '../watch.js';

/** @import { Node, Profile, Unit } from '../types.js' */

const states = ['running', 'staging', 'pending', 'stopping'];

const filters = () => ({ q: setting('q').trim(), state: setting('state'), profile: setting('profile') });

/** @type {import('../route.js').View} */
export function nodesView(until) {
  /** @type {ReturnType<typeof newPager<Node>>} */
  const { watch, filter, controls } = newPager(until, 'nodes', filters);
  /** @type {Watch<Profile[]>} */
  const profiles = new Watch(until, (signal) => list('profiles', signal), 30_000);

  return (status) => {
    const { state, profile } = filters();
    // A node may outlive its profile.
    const names = new Set([...(profiles.value ?? []).map((p) => p.name), profile].filter(Boolean));
    const summary = states.filter((s) => status.nodes[s]).map((s) => `${number(status.nodes[s])} ${s}`).join(' · ');
    return [
      heading('Nodes', summary || 'Each node is one NodeManager.',
        command('Cordon a host', cordon, { id: 'cordon' }),
        command('Rolling restart', restart, { id: 'restart' }),
        command('Flex nodes', () => flexNodes(profile), { id: 'flex', class: 'primary' })),
      h('section.card', { id: 'nodes', 'aria-label': 'Nodes' },
        h('div.card-head.filters', { role: 'search' },
          h('input', { name: 'q', type: 'search', value: setting('q'), placeholder: 'Find by ID or host', 'aria-label': 'Find by ID or host', oninput: filter }),
          select({ name: 'state', 'aria-label': 'State', oninput: filter }, [['', 'All states'], ...named([...states, 'ended'])], state),
          select({ name: 'profile', 'aria-label': 'Profile', oninput: filter }, [['', 'All profiles'], ...named([...names])], profile),
          unitChoice()),
        answer(watch, (page) => (page.items.length === 0 ? none() : [
          h('div.card-bar', swatches([['fixed', 'Fixed'], ['leased', 'Lease'], ['held', 'Held for an estimate'], ['used', 'Used']]), controls(page)),
          nodeTable(page.items, chosenUnit()),
        ]))),
    ];
  };
}

function none() {
  return Object.values(filters()).some(Boolean)
    ? empty('No node matches', 'Try fewer filters.', h('a', { href: '#/nodes' }, 'Show all nodes'))
    : empty('No nodes yet', 'YARN needs one to run anything. An elastic node holds little until a job asks for more.', command('Add a node', flexNodes));
}

/** @param {Node[]} nodes @param {Unit} unit */
function nodeTable(nodes, unit) {
  const full = Math.max(...nodes.map((node) => extent(node, unit)));
  /** @param {'fixed' | 'leased' | 'used'} key */
  const figure = (key) => (/** @type {Node} */ node) => (node[key][unit] ? amount(node[key][unit], unit) : h('span.muted', '–'));
  return table(nodes, (node) => ({ key: node.id, 'data-node': node.id, 'data-state': node.state }), [
    ['Node', (node) => [nodeLink(node.id, node.service ? 'services' : 'nodes'), h('p.muted', node.host ?? 'no host yet')], 'name'],
    ['State', marks, 'state'],
    ['Size', (node) => (node.wait && (!node.host || node.wait.stuck) ? h('span.muted', sentence(node.wait.message)) : bar(node, unit, full)), 'wide'],
    ['Fixed', figure('fixed'), 'figure'],
    ['Leased', figure('leased'), 'figure'],
    ['Used', (node) => (knowsLoad() || !node.host || node.ended ? figure('used')(node) : unknown()), 'figure'],
    ['Actions', (node) => !node.ended && drainButton(node, 'small'), 'actions'],
  ]);
}
