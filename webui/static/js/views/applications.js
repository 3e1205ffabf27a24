import { escaped } from '../api.js';
import { knowsLoad } from '../cluster.js';
import { named, select } from '../controls.js';
import { h } from '../dom.js';
import { lasting, moment, size } from '../format.js';
import { newPager } from '../pager.js';
import { answer, badge, empty, heading, table, unknown } from '../parts.js';
import { setting } from '../route.js';

/** @import { Application } from '../types.js' */
/** @import { Tone } from '../parts.js' */

const states = ['active', 'succeeded', 'failed', 'killed'];

const filters = () => ({ q: setting('q').trim(), state: setting('state'), user: setting('user'), queue: setting('queue') });

/** @type {import('../route.js').View} */
export function applicationsView(until) {
  /** @type {ReturnType<typeof newPager<Application>>} */
  const { watch, filter, controls } = newPager(until, 'applications', filters, 5000);
  return () => {
    const { state, user, queue } = filters();
    return [
      heading('Applications', 'What runs on YARN, and what has ended in the last 90 days.'),
      h('section.card', { id: 'applications', 'aria-label': 'Applications' },
        h('div.card-head.filters', { role: 'search' },
          h('input', { name: 'q', type: 'search', value: setting('q'), placeholder: 'Find by name, user, queue or ID', 'aria-label': 'Find by name, user, queue or ID', oninput: filter }),
          select({ name: 'state', 'aria-label': 'State', oninput: filter }, [['', 'All states'], ...named(states)], state),
          (user || queue) && h('span.marks', user && badge('plain', `user: ${user}`), queue && badge('plain', `queue: ${queue}`), h('a', { href: '#/applications' }, 'Show all'))),
        answer(watch, (page) => (page.items.length === 0 ? none() : [
          h('div.card-bar', h('span.muted', 'Those that run come first.'), controls(page)),
          applicationTable(page.items),
        ]))),
    ];
  };
}

function none() {
  return Object.values(filters()).some(Boolean)
    ? empty('No application matches', 'Try fewer filters.', h('a', { href: '#/applications' }, 'Show all applications'))
    : empty('No applications yet', 'Each appears here once the ResourceManager has accepted it.');
}

/** @type {Map<string, Tone>} */
const tones = new Map([['running', 'good'], ['accepted', 'warn'], ['failed', 'bad']]);

/** An application's state, and why it waits. @param {Application} app */
export function applicationMarks({ state, ended, waits }) {
  if (!ended && !knowsLoad()) return badge('plain', `last seen ${state}`);
  return h('span.marks', badge(tones.get(state) ?? 'plain', state),
    [...new Map(waits.map((wait) => [wait.reason, wait.stuck]))].map(([reason, stuck]) => badge(stuck ? 'bad' : 'warn', reason)));
}

/** A link to all applications of a user or a queue. @param {'user' | 'queue'} filter @param {string} name */
export const listOf = (filter, name) => h('a', { href: escaped`#/applications?${filter}=${name}` }, name);

/** @param {Application[]} apps */
const applicationTable = (apps) => table(apps, ({ id }) => ({ key: id, 'data-application': id }), [
  ['Application', (app) => [h('a.clipped', { href: escaped`#/applications/${app.id}`, title: app.name }, app.name || app.id), h('p.id.muted', app.id)], 'name'],
  ['State', applicationMarks, 'state'],
  ['User', (app) => listOf('user', app.user)],
  ['Queue', (app) => listOf('queue', app.queue)],
  ['Started', (app) => moment(app.started), 'figure'],
  ['Waited', ({ waited }) => lasting(waited.bobbin + waited.cluster + waited.yarn), 'figure'],
  ['Holds', (app) => (app.ended ? h('span.muted', '–') : knowsLoad() ? size(app.holds) : unknown()), 'figure'],
]);
