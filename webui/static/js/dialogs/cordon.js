import { escaped, get, list, query, send } from '../api.js';
import { field } from '../controls.js';
import { h } from '../dom.js';
import { sentence } from '../format.js';
import { sameHost } from '../host.js';
import { ask } from './ask.js';
import { counted, nodeList } from './change.js';

/** @import { Change, Node, Page, Service } from '../types.js' */

/** @param {string} host @param {AbortSignal} signal */
async function nodesOn(host, signal) {
  // The API searches for a part of a name, and the cluster may know the host without its domain.
  for (const q of new Set([host, host.replace(/\..*/, '')])) {
    /** @type {Page<Node>} */
    const page = await get(`nodes${query({ q, limit: '1000' })}`, signal);
    const nodes = page.items.filter((node) => node.host && sameHost(node.host, host));
    if (nodes.length > 0) return nodes;
  }
  return [];
}

/** @param {string} [suggested] a host */
export function cordon(suggested) {
  ask({
    title: 'Cordon a host',
    about: 'Bobbin starts nothing new on a cordoned host. What runs there goes on until you drain it.',
    fields: async () => field('Host', h('input', { name: 'host', value: suggested, spellcheck: 'false', autocapitalize: 'off' })),
    // A cordon has no dry run, so this shows what is on the host.
    async preview({ host }, signal) {
      if (!host) return { effect: h('p.muted', 'Name the host as the cluster does.'), verb: 'Cordon' };
      /** @type {[Node[], Service[]]} */
      const [there, services] = await Promise.all([nodesOn(host, signal), list('services', signal)]);
      const nodes = [...there, ...services.flatMap(({ instances }) => instances).filter((instance) => instance.host && sameHost(instance.host, host))];
      return {
        effect: nodes.length > 0
          ? [h('p', h('strong', `${host} has ${counted(nodes)}`)), nodeList(nodes)]
          : h('p', `No node or service runs on ${host}.`),
        verb: 'Cordon',
        async apply() {
          /** @type {Change} */
          const { warnings } = await send('PUT', escaped`cordons/${host}`);
          return [`Cordoned ${host}.`, ...warnings.map(sentence)].join(' ');
        },
      };
    },
  });
}

/** @param {string} host */
export function uncordon(host) {
  ask({
    title: `Uncordon ${host}`,
    preview: async () => ({
      effect: h('p', 'Bobbin may use the host again.'),
      verb: 'Uncordon',
      apply: () => send('DELETE', escaped`cordons/${host}`).then(() => `Uncordoned ${host}.`),
    }),
  });
}
