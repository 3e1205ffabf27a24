// What the views are laid out with.

import { escaped } from './api.js';
import { cluster, isCordoned, mayChange } from './cluster.js';
import { h } from './dom.js';
import { ago, left, sentence, shortID } from './format.js';

/** @import { Child, Props } from './dom.js' */
/** @import { Node } from './types.js' */
/** @import { Watch } from './watch.js' */
/** @typedef {'good' | 'warn' | 'bad' | 'plain'} Tone */

/** @param {Child} title @param {Child} subtitle @param {Child[]} actions */
export const heading = (title, subtitle, ...actions) =>
  h('div.heading', h('div', h('h1', title), h('p.muted', subtitle)), h('div.row', actions));

/** @param {string} id @param {string} title @param {Child} aside @param {Child[]} body */
export const card = (id, title, aside, ...body) =>
  h('section.card', { id, 'aria-label': title }, h('div.card-head', h('h2', title), h('div.row.muted', aside)), body);

/** @param {string} title @param {Child} hint @param {Child} [action] */
export const empty = (title, hint, action) => h('div.empty', h('strong', title), h('p.muted', hint), action);

/** @param {Tone} tone @param {string} text */
export const badge = (tone, text) => h('span.badge', { class: tone }, text);

export const unknown = () => h('span.muted.unknown', 'unknown');

/** @param {Tone} tone @param {string} message */
export const note = (tone, message) => h('p.note', { class: tone, role: tone === 'bad' && 'alert' }, sentence(message));

/**
 * Draws an answer, or why there is none. The loss of the scheduler has its own banner.
 * @template T @param {Watch<T>} watch @param {(value: T) => Child} draw
 */
export function answer({ value, failure }, draw) {
  return [
    failure && !cluster.failure && note('bad', failure.message),
    value === undefined ? (!failure || cluster.failure) && h('p.loading', 'Loading…') : draw(value),
  ];
}

/**
 * A table that a phone shows as a list. A column's class may be `figure` or `actions`. A viewer gets no column "Actions".
 * @template T
 * @param {T[]} rows @param {(row: T) => Props} identify
 * @param {[title: string, cell: (row: T) => Child, kind?: string][]} all
 */
export function table(rows, identify, all) {
  const columns = all.filter(([title]) => title !== 'Actions' || mayChange());
  return h('table',
    h('thead', h('tr', columns.map(([title, , kind]) => h('th', { scope: 'col', class: kind }, h('span', title))))),
    h('tbody', rows.map((row) => h('tr', identify(row),
      columns.map(([title, cell, kind]) => h('td', { class: kind, 'data-title': title }, h('div', cell(row))))))));
}

/** Leaves out those without a value. @param {[name: string, value: Child][]} pairs */
export const facts = (pairs) =>
  h('dl.facts', pairs.map(([name, value]) => (value || value === 0) && h('div', h('dt', name), h('dd', value))));

/** A link to another site, or `otherwise` unless the URL is http(s). @param {string | undefined} url @param {string} text @param {Child} otherwise */
export function outside(url, text, otherwise = text) {
  return url && /^https?:\/\//i.test(url) ? h('a.outside', { href: url, target: '_blank', rel: 'noreferrer' }, text) : otherwise;
}

/** @param {string} id @param {'nodes' | 'services'} under */
export const nodeLink = (id, under = 'nodes') => h('a.id', { href: escaped`#/${under}/${id}`, title: id }, shortID(id));

/** @type {Map<string, Tone>} */
const stateTones = new Map([['running', 'good'], ['stopping', 'warn']]);

/** A node's state, and all that is unusual about it. @param {Node} node */
export function marks(node) {
  return h('span.marks',
    badge(node.wait?.stuck ? 'plain' : stateTones.get(node.state) ?? 'plain', node.state),
    node.ended && badge('plain', ago(node.ended)),
    node.deadline && badge('warn', `drains, ${left(node.deadline)} left`),
    node.cause && badge('plain', `cause: ${node.cause}`),
    node.wait && badge(node.wait.stuck ? 'bad' : 'warn', `${node.wait.stuck ? 'stuck' : 'waits'}: ${node.wait.reason}`),
    node.outdated.length > 0 && badge('warn', 'outdated'),
    node.host && isCordoned(node.host) && badge('plain', 'cordoned'));
}
