import { list, stream } from '../api.js';
import { choice } from '../controls.js';
import { h } from '../dom.js';
import { date, moment, number } from '../format.js';
import { answer, badge, empty, heading } from '../parts.js';
import { set, setting } from '../route.js';
import { redraw, Watch } from '../watch.js';

/** @import { Event } from '../types.js' */

const mostKept = 5000;
const mostShown = 300;

/** @type {import('../route.js').View} */
export function eventsView(until) {
  // Each connection begins with the list, since a scheduler that has restarted keeps none of the old events.
  /** @type {Watch<Event[]>} */
  const watch = new Watch(until, async (signal) => {
    /** @type {Event[]} */
    let events = await list('events', signal);
    const publish = () => {
      signal.throwIfAborted();
      [watch.value, watch.failure] = [events, undefined];
      redraw();
    };
    publish();
    for await (const batch of stream('events/stream', events.at(-1)?.id ?? 0, signal)) {
      events = [...events, ...batch].slice(-mostKept);
      publish();
    }
    return events;
  });

  return () => [
    heading('Events', 'What the scheduler does, as it happens. The newest come first.'),
    h('section.card', { id: 'events', 'aria-label': 'Events' },
      h('div.card-head.filters', { role: 'search' },
        h('input', { name: 'q', type: 'search', value: setting('q'), placeholder: 'Find in the events', 'aria-label': 'Find in the events', oninput: (e) => set('q', e.target.value) }),
        choice('level', 'Level', [['', 'All'], ['warning', 'Warnings and errors'], ['error', 'Errors']], setting('level'), (level) => set('level', level))),
      answer(watch, eventList)),
  ];
}

/** @param {Event[]} events */
function eventList(events) {
  if (events.length === 0) return empty('No events yet', 'They appear here as they happen.');
  const [text, least] = [setting('q').trim().toLowerCase(), setting('level')];
  const matches = events.filter(({ level, message }) => (!least || level === least || level === 'error') && message.toLowerCase().includes(text));
  if (matches.length === 0) return empty('No event matches', 'Try fewer filters.', h('a', { href: '#/events' }, 'Show all events'));
  return [
    h('ol.events', matches.slice(-mostShown).reverse().map(({ id, time, level, message }) =>
      h('li', { key: `${id} ${time}`, 'data-level': level },
        h('time.muted', { datetime: time, title: date(time) }, moment(time)),
        h('p', level !== 'info' && [badge(level === 'error' ? 'bad' : 'warn', level), ' '], message)))),
    matches.length > mostShown && h('p.card-foot.muted', `The newest ${mostShown} of ${number(matches.length)}. A filter finds older ones.`),
  ];
}
