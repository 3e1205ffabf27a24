// A long list, one page at a time.

import { get, query } from './api.js';
import { button } from './controls.js';
import { h } from './dom.js';
import { number } from './format.js';
import { set } from './route.js';
import { Watch } from './watch.js';

/** @import { Page } from './types.js' */

const pageSize = 50;

/**
 * Watches the page that the user has turned to.
 * @template T
 * @param {AbortSignal} until @param {string} route @param {() => Record<string, string>} filters @param {number} [interval] in ms
 */
export function newPager(until, route, filters, interval) {
  /** @type {string[]} the cursor of each page up to this one, but for the first */
  let trail = [];
  /** @type {Watch<Page<T> & {trail: string[]}>} */
  const watch = new Watch(until, async (signal) => {
    for (;;) {
      /** @type {Page<T>} */
      const page = await get(route + query({ ...filters(), limit: String(pageSize), after: trail.at(-1) ?? '' }), signal);
      if (page.items.length > 0 || trail.length === 0) return { ...page, trail };
      trail = trail.slice(0, -1); // All of this page is gone.
    }
  }, interval);

  /** @param {string[]} to */
  function turn(to) {
    trail = to;
    watch.refresh();
  }

  return {
    watch,
    /** Handles the input of a filter. @param {{target: HTMLInputElement}} e */
    filter({ target }) {
      set(target.name, target.value);
      turn([]);
    },
    /** @param {Page<T> & {trail: string[]}} page */
    controls({ items, total, next, trail: here }) {
      const last = next ? Math.min(total, here.length * pageSize + items.length) : total;
      return h('div.row',
        h('span.muted', { id: 'range', role: 'status' }, `${number(last - items.length + 1)}–${number(last)} of ${number(total)}`),
        (next || here.length > 0) && [
          button('Previous', here.length > 0 && (() => turn(here.slice(0, -1))), { id: 'previous', class: 'small' }),
          button('Next', next ? () => turn([...here, next]) : false, { id: 'next', class: 'small' }),
        ]);
    },
  };
}
