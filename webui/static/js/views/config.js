import { get, send } from '../api.js';
import { command } from '../controls.js';
import { ask } from '../dialogs/ask.js';
import { h } from '../dom.js';
import { count, moment } from '../format.js';
import { answer, card, heading, note } from '../parts.js';
import { Watch } from '../watch.js';

/** @import { Config } from '../types.js' */

/** @type {import('../route.js').View} */
export function configView(until) {
  /** @type {Watch<Config>} */
  const config = new Watch(until, (signal) => get('config', signal), 10_000);
  return () => [
    heading('Config', 'What is in effect, with the defaults filled in and the secrets left out.', command('Reload', reload, { id: 'reload' })),
    h('div.stack', answer(config, ({ file, loaded, yaml, warnings }) => [
      warnings.map((warning) => note('warn', warning)),
      card('config', file, `Loaded at ${moment(loaded)}`,
        h('pre.yaml', { tabindex: 0, role: 'group', 'aria-label': 'YAML' }, yaml.split(/(?<=\n)/).map(highlight))),
    ])),
  ];
}

/** @param {string} line */
function highlight(line) {
  const key = /^[\s-]*[\w.-]+:(?=\s)/.exec(line)?.[0] ?? '';
  return [key && h('b', key), line.slice(key.length)];
}

function reload() {
  ask({
    title: 'Reload the config',
    preview: async () => ({
      effect: h('p', 'The scheduler reads its file again. A file with a fault changes nothing. Running nodes keep what they were launched with, and are marked outdated if that has changed.'),
      verb: 'Reload',
      async apply() {
        /** @type {Config} */
        const { warnings } = await send('POST', 'reload');
        return warnings.length > 0 ? `Reloaded, with ${count(warnings.length, 'warning')}.` : 'Reloaded.';
      },
    }),
  });
}
