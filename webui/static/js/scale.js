// A node drawn to scale.

import { knowsLoad } from './cluster.js';
import { h } from './dom.js';
import { amount, count, size } from './format.js';

/** @import { Child, Props } from './dom.js' */
/** @import { Node, Unit } from './types.js' */

/** How long a node's bar is. The RM's books may be ahead of the leases. @param {Node} node @param {Unit} unit */
export const extent = (node, unit) => Math.max(node.fixed[unit] + node.leased[unit], node.used[unit]);

/** @param {string} kind @param {number} value @param {number} full @param {Props} props @param {Child} [label] */
export const block = (kind, value, full, props, label) =>
  h('span.block', { class: kind, style: `width:${full && (100 * value) / full}%`, ...props }, label);

/** The fixed size, and then each lease. @param {Node} node @param {Unit} unit @param {number} full what the whole width stands for */
export const room = (node, unit, full) => h('div.track',
  node.fixed[unit] > 0 && block('fixed', node.fixed[unit], full, { title: `Fixed: ${size(node.fixed)}` }),
  node.leases.map((lease) => block(lease.held ? 'held' : 'leased', lease[unit], full, {
    key: lease.id, 'data-lease': lease.id, title: `${lease.held ? 'Held for an estimate' : 'Lease'}: ${size(lease)}`,
  })));

/** A node's room, with its use as a line beneath. @param {Node} node @param {Unit} unit @param {number} full */
export function bar(node, unit, full) {
  const label = `${amount(node.fixed[unit], unit)} fixed, ${amount(node.leased[unit], unit)} in ${count(node.leases.length, 'lease')}, ${knowsLoad() ? amount(node.used[unit], unit) : 'an unknown amount'} used`;
  return h('div.bar', { role: 'img', 'aria-label': label }, room(node, unit, full), h('div.use', block('used', node.used[unit], full, {})));
}

/** @param {[kind: string, meaning: string][]} entries */
export const swatches = (entries) =>
  h('div.swatches.muted', entries.map(([kind, meaning]) => h('span', h('i.swatch', { class: kind }), meaning)));
