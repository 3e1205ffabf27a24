// What waits, and why.

import { escaped } from '../api.js';
import { knowsLoad } from '../cluster.js';
import { h } from '../dom.js';
import { count, isNone, number, sentence, size } from '../format.js';
import { answer, badge, card, empty, nodeLink, note } from '../parts.js';

/** @import { Page, Wait } from '../types.js' */
/** @import { Watch } from '../watch.js' */

const mostGroups = 30;
const mostSubjects = 3;

const nouns = new Map([['containers', 'container'], ['estimate', 'expected container'], ['service', 'service instance']]);

/** @param {Watch<Page<Wait>>} waits */
export function waitsCard(waits) {
  return card('waits', 'Waiting', '', answer(waits, ({ items, total }) => {
    if (total === 0 && !knowsLoad()) return empty('What waits is unknown', 'Only the ResourceManager knows what applications ask for.');
    if (total === 0) return empty('Nothing is waiting', 'When a container or a node has to wait, the reason appears here.');
    // Thousands of nodes may wait for one reason.
    const groups = [...Map.groupBy(items, (w) => JSON.stringify([w.kind, w.reason, w.message, w.stuck, w.cpu, w.mem, w.other]))]
      .sort(([, a], [, b]) => Number(b[0].stuck) - Number(a[0].stuck))
      .slice(0, mostGroups);
    const unlisted = total - groups.flatMap(([, alike]) => alike).length;
    return [
      !knowsLoad() && note('warn', 'Which containers wait is unknown while the ResourceManager is away'),
      h('ul.waits', groups.map(([key, alike]) => group(key, alike))),
      unlisted > 0 && h('p.card-foot.muted', h('span', `${number(unlisted)} more are not shown. `, h('code', 'bobbin why'), ' lists them all.')),
    ];
  }));
}

/** @param {string} key @param {Wait[]} alike */
function group(key, alike) {
  const [{ kind, reason, message, stuck, cpu, mem, other }] = alike;
  const total = alike.reduce((sum, wait) => sum + (wait.count || 1), 0);
  return h('li', { key, class: stuck && 'stuck', 'data-reason': reason, 'data-kind': kind },
    h('div',
      h('strong', count(total, nouns.get(kind) ?? kind)),
      !isNone({ cpu, mem, other }) && h('p.muted', size({ cpu, mem, other }), total > 1 && ' each')),
    h('div',
      h('p', sentence(message)),
      h('p.subjects', alike.slice(0, mostSubjects).map(subject),
        alike.length > mostSubjects && h('span.muted', `and ${number(alike.length - mostSubjects)} more`))),
    h('div.marks', stuck && badge('bad', 'needs attention'), h('code.badge.plain', reason)));
}

/** @param {Wait} wait */
function subject({ kind, subject: id }) {
  if (!id) return undefined;
  if (kind === 'node' || kind === 'service') return nodeLink(id, `${kind}s`);
  if (kind === 'estimate') return h('a.id', { href: '#/estimates' }, id);
  return kind === 'containers' ? h('a.id', { href: escaped`#/applications/${id}` }, id) : h('span.id', id);
}
