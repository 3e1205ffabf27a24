import { list, send } from '../api.js';
import { checkbox, field, named, select } from '../controls.js';
import { h } from '../dom.js';
import { ask } from './ask.js';
import { dryRun, effectOf } from './change.js';

/** @import { Executor, Profile, Rollout } from '../types.js' */

export function restart() {
  ask({
    title: 'Rolling restart',
    about: 'Replaces the outdated nodes and services, a few at a time. Where only Bobbin is outdated, it is upgraded in place.',
    async fields(signal) {
      /** @type {[Profile[], Executor[]]} */
      const [profiles, executors] = await Promise.all([list('profiles', signal), list('executors', signal)]);
      return [
        h('div.row.fields',
          field('Profile', select({ name: 'profile' }, [['', 'All profiles'], ...named(profiles.map((p) => p.name))])),
          executors.length > 1 &&
            field('Executor', select({ name: 'executor' }, [['', 'Unchanged'], ...named(executors.map((e) => e.name))])),
          field('At a time', h('input', { name: 'batch', type: 'number', min: 1, max: 10_000, step: 1, value: 1, required: true }))),
        checkbox('all', 'Replace all', 'Those that are up to date too.'),
        checkbox('inPlace', 'Only in place', 'Replace nothing, and upgrade Bobbin wherever that stops nothing.'),
      ];
    },
    async preview(form) {
      const { change, commit } = await dryRun('POST', 'rollout',
        { profile: form.profile, executor: form.executor, batch: Number(form.batch), all: 'all' in form, ...('inPlace' in form && { inPlace: true }) });
      return {
        effect: effectOf({ ...change, added: [] }, 'Replaces'),
        verb: 'Start the restart',
        apply: change.removed.length > 0 || change.upgraded ? () => commit().then(() => 'The rolling restart has begun.') : undefined,
      };
    },
  });
}

export function cancelRollout() {
  ask({
    title: 'Cancel the rolling restart',
    preview: async () => ({
      effect: h('p', 'No more nodes are replaced. Those that have been stay so.'),
      verb: 'Cancel the restart',
      danger: true,
      async apply() {
        /** @type {Rollout} */
        const { state } = await send('DELETE', 'rollout');
        if (state === 'cancelled') return 'The rolling restart is cancelled.';
        return `Nothing was cancelled: the rolling restart ${state === 'done' ? 'was done' : `had ${state}`} already.`;
      },
    }),
  });
}
