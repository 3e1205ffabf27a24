// The end of a node's log as it grows, and as much before that as the user asks for.

import { asFailure, escaped, get, query } from '../api.js';
import { button, choice } from '../controls.js';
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
  let kept = mostCharacters;

  /** @param {Record<string, string>} where @param {AbortSignal} signal @returns {Promise<Log>} */
  const read = (where, signal) => get(escaped`nodes/${id}/log` + query({ file, ...where }), signal);

  const watch = new Watch(until, async (signal) => {
    while (!parts.at(-1)?.ended) {
      const part = await read({ offset: String(parts.at(-1)?.next ?? '') }, signal);
      signal.throwIfAborted();
      // Only an empty part shows that a node which has ended has written no more.
      if (part.text || part.ended) parts.push({ ...part, ended: part.ended && !part.text });
      while (parts.length > 1 && parts.reduce((sum, { text }) => sum + text.length, 0) > kept) parts.shift();
      if (part.text.length < longPart) break;
    }
    return parts;
  });

  async function earlier() {
    const [first] = parts;
    try {
      const part = await read({ before: String(first.from) }, until);
      if (parts[0] !== first) return;
      kept += part.text.length;
      parts.unshift(part);
    } catch (error) {
      watch.failure = asFailure(error);
    }
    redraw();
  }

  /** @param {string} other */
  function show(other) {
    [file, parts, kept, watch.value, watch.failure] = [other, [], mostCharacters, undefined, undefined];
    watch.refresh();
    redraw();
  }

  return () => card('log', 'Log', [
    (kept > mostCharacters || parts[0]?.from > 0) && button('Show earlier lines', parts[0]?.from > 0 && earlier, { id: 'earlier', class: 'small' }),
    writer && choice('file', 'File', [['stdout', writer], ['stderr', 'Executor']], file, show),
  ], answer(watch, (known) => (!known.some(({ text }) => text)
      ? empty('Nothing logged yet', 'Lines appear here as they are written.')
      : h('pre.log', { follow: true, tabindex: 0, role: 'group', 'aria-label': writer ? file : 'Log' }, known.map(({ text, from }) => text && h('span', { key: from }, text))))));
}
