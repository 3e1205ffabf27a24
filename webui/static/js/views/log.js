// The end of a node's log, as it grows.

import { escaped, get, query } from '../api.js';
import { choice } from '../controls.js';
import { h } from '../dom.js';
import { answer, card, empty } from '../parts.js';
import { redraw, Watch } from '../watch.js';

/** @import { Log } from '../types.js' */

const mostCharacters = 300_000;

/** A part of this length may not be the last that the file has. */
const longPart = 16_000;

/**
 * Returns the function that draws the log.
 * @param {AbortSignal} until @param {string} id
 * @param {string | undefined} writer what writes to stdout, unless the node has only one log
 */
export function newLog(until, id, writer) {
  let file = 'stdout';
  // Each part stays an element of its own, so that a new one disturbs no selection.
  /** @type {Log[]} */
  let parts = [];

  const watch = new Watch(until, async (signal) => {
    for (;;) {
      /** @type {Log} */
      const part = await get(escaped`nodes/${id}/log` + query({ file, offset: String(parts.at(-1)?.next ?? '') }), signal);
      signal.throwIfAborted();
      if (part.text) parts.push(part);
      while (parts.length > 1 && parts.reduce((sum, { text }) => sum + text.length, 0) > mostCharacters) parts.shift();
      if (part.text.length < longPart) return parts;
    }
  });

  /** @param {string} other */
  function show(other) {
    [file, parts, watch.value, watch.failure] = [other, [], undefined, undefined];
    watch.refresh();
    redraw();
  }

  return () => card('log', 'Log', !until.aborted && writer && choice('file', 'File', [['stdout', writer], ['stderr', 'Executor']], file, show),
    answer(watch, (known) => (known.length === 0
      ? empty('Nothing logged yet', 'Lines appear here as they are written.')
      : h('pre.log', { follow: true, tabindex: 0, role: 'group', 'aria-label': writer ? file : 'Log' }, known.map(({ text, next }) => h('span', { key: next }, text))))));
}
