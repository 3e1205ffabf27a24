// Adding and removing nodes, or instances of a service.

import { escaped, list } from '../api.js';
import { checkbox, choice, field, named, select } from '../controls.js';
import { h } from '../dom.js';
import { count, isNone, size } from '../format.js';
import { ask } from './ask.js';
import { counted, dryRun, effectOf } from './change.js';

/** @import { Executor, Profile } from '../types.js' */
/** @import { Preview } from './ask.js' */

/** @param {string} [chosen] the profile to begin with */
export function flexNodes(chosen) {
  ask({
    title: 'Flex nodes',
    async fields(signal) {
      /** @type {[Profile[], Executor[]]} */
      const [profiles, executors] = await Promise.all([list('profiles', signal), list('executors', signal)]);
      return [
        field('Profile', select({ name: 'profile' }, profiles.map((p) => [p.name, describe(p)]), chosen)),
        howMany(),
        options(executors.length > 1 &&
          field('Executor', select({ name: 'executor' }, [['', 'That of the profile'], ...named(executors.map((e) => e.name))]))),
      ];
    },
    preview: (form) => preview(escaped`profiles/${form.profile}`, form),
  });
}

/** @param {string} name */
export function flexService(name) {
  ask({
    title: `Flex ${name}`,
    fields: async () => [howMany(), options(false)],
    preview: (form) => preview(escaped`services/${name}`, form),
  });
}

/** @param {Profile} profile */
function describe(profile) {
  const traits = [!isNone(profile) && size(profile), profile.elastic && 'elastic', `${count(profile.count, 'node')} now`];
  return `${profile.name} (${traits.filter(Boolean).join(', ')})`;
}

const howMany = () => h('div.row.how-many',
  choice('mode', 'Change', [['add', 'Add'], ['remove', 'Remove'], ['set', 'Set to']], 'add'),
  h('input', { name: 'count', type: 'number', min: 0, max: 10_000, step: 1, value: 1, required: true, 'data-field': 'by', 'aria-label': 'How many' }));

/** @param {import('../dom.js').Child} more */
const options = (more) => h('details', h('summary', 'More options'),
  field('Constraints', h('textarea', { name: 'constraints', rows: 2, spellcheck: 'false', placeholder: 'rack LIKE a|b' }),
    'One a line. They go with new nodes, and choose among those to remove.'),
  field('Preferred hosts', h('input', { name: 'hosts', 'data-field': 'preferredHosts', spellcheck: 'false', autocapitalize: 'off', placeholder: 'host-1, host-2' })),
  more,
  checkbox('force', 'Remove without draining', 'Running containers are stopped at once.'));

/** @param {string} base @param {Record<string, string>} form @returns {Promise<Preview>} */
async function preview(base, form) {
  const n = Number(form.count);
  const force = 'force' in form;
  const rest = {
    constraints: form.constraints.split('\n').map((line) => line.trim()).filter(Boolean),
    preferredHosts: form.hosts.split(/[\s,]+/).filter(Boolean),
    executor: form.executor,
    force,
  };
  if (n === 0 && form.mode !== 'set') return { effect: h('p', 'Nothing would change.'), verb: 'Confirm' };
  const { change, commit } = await (form.mode === 'set'
    ? dryRun('PUT', `${base}/count`, { count: n, ...rest })
    : dryRun('POST', `${base}/flex`, { by: form.mode === 'add' ? n : -n, ...rest }));

  const effect = effectOf(change, force ? 'Stops' : 'Drains');
  const apply = async () => {
    const { added, removed } = await commit();
    if (removed.length > 0) return `Removing ${counted(removed)}.`;
    return added.length > 0 ? `Adding ${counted(added)}.` : 'Nothing has changed.';
  };
  if (change.removed.length > 0) return { effect, verb: `Remove ${counted(change.removed)}`, danger: true, apply };
  return change.added.length > 0 ? { effect, verb: `Add ${counted(change.added)}`, apply } : { effect, verb: 'Confirm' };
}
