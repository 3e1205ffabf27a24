// Asks for the API's token, which stays in this tab's sessionStorage.

import { token } from '../api.js';
import { field } from '../controls.js';
import { h } from '../dom.js';
import { note } from '../parts.js';
import { redraw, refreshAll } from '../watch.js';

export const signIn = () => h('form.card.sign-in', { id: 'sign-in', onsubmit: submit },
  h('h1', 'This scheduler needs its token'),
  h('p.muted', 'It is in the file that the config key ', h('code', 'restApiTokenFile'), ' names. Only this tab keeps it, until you close it.'),
  token.value && note('bad', 'The scheduler refused that token'),
  // A header can hold nothing else.
  field('Token', h('input', { name: 'token', type: 'password', required: true, pattern: '[ -~]*[!-~][ -~]*', title: 'Only ASCII characters' })),
  h('button.primary', 'Continue'));

/** @param {SubmitEvent & {target: HTMLFormElement}} e */
function submit(e) {
  e.preventDefault();
  token.value = String(new FormData(e.target).get('token')).trim();
  refreshAll();
}

export function signOut() {
  token.value = '';
  refreshAll();
  redraw();
}
