import { escaped } from '../api.js';
import { checkbox, command } from '../controls.js';
import { shortID } from '../format.js';
import { ask } from './ask.js';
import { dryRun, effectOf } from './change.js';

/** @import { Node } from '../types.js' */

/** @param {Node} node @param {string} [classes] */
export const drainButton = (node, classes) =>
  command('Drain', () => drain(node), { class: classes, 'data-drain': node.id, 'aria-label': `Drain ${shortID(node.id)}` });

/** @param {Node} node */
function drain({ id, service }) {
  const name = shortID(id);
  ask({
    title: `Drain ${name}`,
    about: service ? 'The instance is asked to stop.' : 'It takes no new containers, and ends when the last one has, or at its deadline.',
    fields: async () => [
      checkbox('replace', 'Replace it', 'A new one takes its place.'),
      checkbox('force', 'Do not wait', 'Whatever runs on it is stopped at once.'),
    ],
    async preview(form) {
      const force = 'force' in form;
      const { change, commit } = await dryRun('POST', escaped`nodes/${id}/drain`, { force, replace: 'replace' in form });
      return {
        effect: effectOf(change, force ? 'Stops' : 'Drains'),
        verb: force ? 'Stop now' : 'Drain',
        danger: true,
        apply: () => commit().then(() => `${force ? 'Stopping' : 'Draining'} ${name}.`),
      };
    },
  });
}
