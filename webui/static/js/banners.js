// What must be seen on every view: how fresh the figures are, and what overrides the usual work.

import { cluster } from './cluster.js';
import { button, command } from './controls.js';
import { resume } from './dialogs/pause.js';
import { cancelRollout } from './dialogs/rollout.js';
import { h } from './dom.js';
import { clock, duration, left, number, sentence } from './format.js';
import { redraw } from './watch.js';

/** @import { Child } from './dom.js' */
/** @import { Tone } from './parts.js' */
/** @import { Health, Rollout } from './types.js' */

export function liveness() {
  const age = Date.now() - cluster.at;
  if (cluster.failure) return h('span.light.bad', 'Offline');
  if (!cluster.value) return h('span.light.plain', 'Connecting');
  return age > 6000 ? h('span.light.warn', `${duration(age)} old`) : h('span.light.good', 'Live');
}

export function banners() {
  const { value: status, failure, at } = cluster;
  return [
    failure && banner('lost', 'bad', status ? 'Lost the scheduler' : 'Cannot reach the scheduler', [
      sentence(failure.message),
      status && ` These figures are ${duration(Date.now() - at)} old, from ${clock(at)}.`,
      ' This page keeps trying.',
    ]),
    !failure && status?.health.filter(({ ok }) => !ok).map(outageBanner),
    status?.teardown && banner('teardown', 'bad', 'Tearing down',
      `Every node drains. Whatever still runs in ${left(status.teardown)} is stopped.`),
    status?.paused && banner('paused', 'warn', 'Paused',
      'No new leases, scaling or replacement. What runs goes on.', command('Resume', resume, { id: 'resume' })),
    status?.rollout && rolloutBanner(status.rollout),
  ];
}

const noCluster = 'Containers run on and free their leases, but nothing new is leased. The leases shown may have ended.';

/** @type {Map<string, [title: string, effect: string]>} */
const outages = new Map([
  ['resourcemanager', ['The ResourceManager is down', 'The use, the demand and what waits are unknown.']],
  ['mesos', ['Mesos is out of reach', noCluster]],
  ['kubernetes', ['Kubernetes is out of reach', noCluster]],
  ['store', ['The state store is down', 'Containers run on, but nothing new is launched or leased.']],
  ['anchor', ['The anchor is down', 'YARN may refuse jobs, or take the cluster for smaller than it is.']],
  ['history', ['The history is not being kept', 'Scheduling goes on.']],
]);

/** @param {Health} health */
function outageBanner({ name }, /** @type {number} */ _, /** @type {Health[]} */ failing) {
  const [title, effect] = outages.get(name) ?? [`${name} is down`, ''];
  const followsFromRM = name === 'anchor' && failing.some((other) => other.name === 'resourcemanager');
  return !followsFromRM && banner(`down-${name}`, name === 'history' ? 'warn' : 'bad', title, [effect, ' ', h('a', { href: '#/' }, 'The overview has the cause.')]);
}

/** The start of the unfinished rollout that the user has seen. */
let dismissed = '';

/** @param {Rollout} rollout */
function rolloutBanner({ state, started, total, replaced, message }) {
  const progress = `${number(replaced)} of ${number(total)} replaced.`;
  if (state === 'running') {
    return banner('rollout', 'plain', 'Rolling restart',
      [progress, h('progress', { max: total, value: replaced, 'aria-label': 'Replaced' })],
      command('Cancel the restart', cancelRollout));
  }
  // One that Bobbin has cancelled by itself has a message, and must not pass for done.
  const title = state === 'failed' ? 'The rolling restart failed' : message && `The rolling restart was ${state}`;
  return title && started !== dismissed && banner('rollout', 'bad', title,
    [message && `${sentence(message)} `, progress],
    button('Dismiss', () => {
      dismissed = started;
      redraw();
    }));
}

/**
 * Only the title is announced, since the text changes every second.
 * @param {string} id @param {Tone} tone @param {string} title @param {Child} text @param {Child} [action]
 */
const banner = (id, tone, title, text, action) =>
  h('div.banner', { id, class: tone }, h('p', h('strong', { role: 'alert' }, title), text), action);
