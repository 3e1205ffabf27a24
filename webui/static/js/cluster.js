// The scheduler's status and the user's role, which every view shares.

import { get } from './api.js';
import { sameHost } from './host.js';
import { refreshAll, Watch } from './watch.js';

/** @import { Caller, Status } from './types.js' */

/** @type {Watch<Status & {caller: Caller}>} */
export const cluster = new Watch(new AbortController().signal, async (signal) => {
  /** @type {[Status, Caller]} */
  const [status, caller] = await Promise.all([get('status', signal), get('whoami', signal)]);
  // Whatever else the page shows is as old as the outage.
  if (cluster.failure) setTimeout(refreshAll);
  return { ...status, caller };
});

export const mayChange = () => cluster.value?.caller.role === 'operator';

/** Only the ResourceManager knows the use and the demand. */
export const knowsLoad = () => !cluster.value?.unknown;

/** @param {string} host */
export const isCordoned = (host) => cluster.value?.cordoned.some((name) => sameHost(name, host));

/** The scheduler's time at its last answer. The browser's clock may be wrong. */
export const now = () => (cluster.value ? Date.parse(cluster.value.time) : Date.now());

/**
 * The URL of a page of Mesos or the ResourceManager, if the scheduler knows where that is.
 * @param {'mesos' | 'resourcemanager'} name @param {string} path
 */
export function pageOf(name, path) {
  const base = cluster.value?.health.find((health) => health.name === name)?.url;
  return base && URL.canParse(path, base) ? new URL(path, base).href : undefined;
}
