// Buttons and inputs.

import { mayChange } from './cluster.js';
import { h } from './dom.js';
import { chosenUnit, set } from './route.js';

/** @import { Child, Props } from './dom.js' */

/**
 * A button. Without an action it is off, but keeps the focus, which `disabled` would drop.
 * @param {string} text @param {(() => void) | false} action @param {Props} [props]
 */
export const button = (text, action, props) =>
  h('button', { type: 'button', 'aria-disabled': !action, onclick: action ? () => action() : undefined, ...props }, text);

/** A button that changes the cluster, which a viewer does not see. @param {Parameters<typeof button>} args */
export const command = (...args) => mayChange() && button(...args);

/** @param {string} label @param {Child} control @param {string} [hint] */
export const field = (label, control, hint) => h('label.field', h('span', label), control, hint && h('small.muted', hint));

/** @param {string} name @param {string} label @param {string} hint */
export const checkbox = (name, label, hint) =>
  h('label.check', h('input', { type: 'checkbox', name }), h('span', label, h('small.muted', hint)));

/** @param {Props} props @param {[value: string, text: string][]} options @param {string} [chosen] */
export const select = (props, options, chosen) =>
  h('select', props, options.map(([value, text]) => h('option', { key: value, value, selected: value === chosen }, text)));

/** @param {string[]} values @returns {[string, string][]} */
export const named = (values) => values.map((value) => [value, value]);

/**
 * Radio buttons in one strip.
 * @param {string} name @param {string} label @param {[value: string, text: string][]} options
 * @param {string} chosen @param {(value: string) => void} [choose]
 */
export const choice = (name, label, options, chosen, choose) =>
  h('div.choice', { role: 'radiogroup', 'aria-label': label }, options.map(([value, text]) =>
    h('label', h('input', { type: 'radio', name, value, checked: value === chosen, oninput: () => choose?.(value) }), text)));

export const unitChoice = () =>
  choice('unit', 'Resource', [['mem', 'Memory'], ['cpu', 'Vcores']], chosenUnit(), (unit) => set('unit', unit));
