// Keeps answers of the API fresh, and asks for the page to be drawn when one has come.

import { asFailure, token } from './api.js';

/** @import { Failure } from './api.js' */

/** Has the page drawn again. */
export const redraw = () => void dispatchEvent(new Event('redraw'));

/** Makes every watch ask now. */
export const refreshAll = () => void dispatchEvent(new Event('refresh'));

document.addEventListener('visibilitychange', refreshAll);

/**
 * Repeats a request, one at a time, but not while the tab is hidden or the token is wanted.
 * @template T
 */
export class Watch {
  /** @type {T | undefined} the last good answer, which outlasts a failure */
  value;
  /** @type {Failure | undefined} of the last attempt */
  failure;
  /** When the value came, by this machine's clock. */
  at = 0;

  #until;
  #load;
  #interval;
  #attempt = new AbortController();
  #timer = 0;

  /** @param {AbortSignal} until @param {(signal: AbortSignal) => Promise<T>} load @param {number} interval in ms */
  constructor(until, load, interval = 2000) {
    this.#until = until;
    this.#load = load;
    this.#interval = interval;
    addEventListener('refresh', () => this.refresh(), { signal: until });
    until.addEventListener('abort', () => this.#halt());
    this.refresh();
  }

  /** Asks now, and drops an answer that is still on its way. */
  async refresh() {
    this.#halt();
    if (document.hidden || token.wanted || this.#until.aborted) return;
    this.#attempt = new AbortController();
    const { signal } = this.#attempt;
    try {
      const value = await this.#load(signal);
      if (signal.aborted) return;
      Object.assign(this, { value, failure: undefined, at: Date.now() });
    } catch (error) {
      if (signal.aborted) return;
      this.failure = asFailure(error);
    }
    this.#timer = setTimeout(() => this.refresh(), this.failure ? 2000 : this.#interval);
    redraw();
  }

  #halt() {
    clearTimeout(this.#timer);
    this.#attempt.abort();
  }
}
