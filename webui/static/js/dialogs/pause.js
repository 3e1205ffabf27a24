import { get, send } from '../api.js';
import { h } from '../dom.js';
import { count, size } from '../format.js';
import { ask } from './ask.js';

/** @import { Status } from '../types.js' */

// A pause has no dry run, so these show the figures that it bears on.

export function pause() {
  ask({
    title: 'Pause Bobbin',
    about: 'No new leases, scaling or replacement until you resume, even if the scheduler restarts.',
    async preview(_, signal) {
      /** @type {Status} */
      const { nodes, used, demand, unknown } = await get('status', signal);
      return {
        effect: [
          h('p', h('strong', 'Keeps running: '), `${count(nodes.running ?? 0, 'node')}, with ${unknown ? 'an unknown amount' : size(used)} in use.`),
          h('p', h('strong', 'Gets no lease: '), demand.mem > 0 ? `the ${size(demand)} that wait, and all new demand.` : 'all new demand.'),
        ],
        verb: 'Pause',
        danger: true,
        apply: () => send('PUT', 'pause').then(() => 'Paused.'),
      };
    },
  });
}

export function resume() {
  ask({
    title: 'Resume Bobbin',
    about: 'Leases, scaling and replacement start again.',
    async preview(_, signal) {
      /** @type {Status} */
      const { nodes, demand, unknown } = await get('status', signal);
      return {
        effect: h('p', h('strong', 'Waiting now: '), `${unknown ? 'an unknown amount' : size(demand)} of demand, and ${count(nodes.pending ?? 0, 'pending node')}.`),
        verb: 'Resume',
        apply: () => send('DELETE', 'pause').then(() => 'Resumed.'),
      };
    },
  });
}
