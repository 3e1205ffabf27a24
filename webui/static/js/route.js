// The address after the #: a view's path, and its filters as a query.

import { query } from './api.js';
import { redraw } from './watch.js';

/** @import { Child } from './dom.js' */
/** @import { Status, Unit } from './types.js' */

/**
 * A view starts its watches, which end with `until`, and returns the function that draws it.
 * @typedef {(until: AbortSignal, id: string) => (status: Status) => Child} View
 */

const address = () => new URL(`route:/${location.hash.replace(/^#\/*/, '')}`);

/** The path's parts: none but '' for the overview. */
export function path() {
  const parts = address().pathname.slice(1).split('/');
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

/** @param {string} name */
export const setting = (name) => address().searchParams.get(name) ?? '';

/** Changes a filter, without a new entry in the history. @param {string} name @param {string} value */
export function set(name, value) {
  const { pathname, searchParams } = address();
  history.replaceState(null, '', `#${pathname}${query({ ...Object.fromEntries(searchParams), [name]: value })}`);
  redraw();
}

/** What the figures are drawn by. @returns {Unit} */
export const chosenUnit = () => (setting('unit') === 'cpu' ? 'cpu' : 'mem');
