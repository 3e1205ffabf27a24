// The one dialog: it shows what a change would do, and makes it only when that is confirmed.

import { asFailure, Failure } from '../api.js';
import { button } from '../controls.js';
import { element, h, render } from '../dom.js';
import { number } from '../format.js';
import { note } from '../parts.js';
import { refreshAll } from '../watch.js';

/** @import { Child } from '../dom.js' */

/**
 * What would happen. `apply` makes just that happen and returns the words that say so. It is
 * absent if there is nothing to do.
 * @typedef {{effect: Child, verb: string, danger?: boolean, apply?: () => Promise<string>}} Preview
 */

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} [about]
 * @property {(signal: AbortSignal) => Promise<Child>} [fields] the form's inputs, which are drawn once
 * @property {(form: Record<string, string>, signal: AbortSignal) => Promise<Preview>} preview
 */

const dialog = /** @type {HTMLDialogElement} */ (element('dialog'));

/** Stops the work of the last question. */
let abandon = () => {};

// The event comes late, by when the next question may be open.
dialog.onclose = () => dialog.open || abandon();
// The Enter that opened the dialog must not also confirm it.
dialog.addEventListener('keydown', (e) => e.repeat && e.key === 'Enter' && e.preventDefault());
addEventListener('hashchange', () => dialog.close());

/** @param {Question} question */
export function ask(question) {
  abandon();
  let attempt = new AbortController();
  let timer = 0;
  /** @type {Child} */
  let fields;
  /** @type {Preview | undefined} */
  let preview;
  let problem = '';
  /** @type {'looking' | 'ready' | 'sending'} */
  let phase = 'looking';

  const close = () => dialog.close();
  const confirmable = () => (phase === 'ready' ? preview?.apply : undefined);

  function draw() {
    render(dialog, h('form', { oninput: edit, onsubmit: submit, novalidate: true },
      h('h2', { id: 'dialog-title' }, question.title),
      question.about && h('p.muted', question.about),
      h('fieldset', { inert: phase === 'sending' }, fields),
      h('div', { id: 'preview', 'aria-live': 'polite', 'aria-busy': phase === 'looking' },
        preview?.effect ?? (!problem && h('p.muted', 'Looking at what would happen…')),
        problem && note('bad', problem)),
      h('div.row',
        button('Close', close, { id: 'close' }),
        h('button', { id: 'confirm', class: preview?.danger ? 'danger' : 'primary', 'aria-disabled': !confirmable(), onclick: firstClickOnly },
          preview?.verb ?? 'Confirm'))));
  }

  function edit() {
    attempt.abort();
    clearTimeout(timer);
    phase = 'looking';
    timer = setTimeout(look, 200);
    draw();
  }

  /** @param {string} [refusal] why the last preview was not carried out */
  async function look(refusal = '') {
    attempt = new AbortController();
    const { signal } = attempt;
    try {
      if (question.fields && !fields) {
        fields = await question.fields(signal);
        if (signal.aborted) return;
        draw();
        /** @type {HTMLElement | null} */ (dialog.querySelector('select, input'))?.focus();
      }
      const next = await question.preview(readForm(), signal);
      if (signal.aborted) return;
      [preview, problem] = [next, refusal];
    } catch (error) {
      if (signal.aborted) return;
      [preview, problem] = [undefined, inFormsWords(asFailure(error))];
    }
    phase = 'ready';
    draw();
  }

  /** @param {SubmitEvent} e */
  async function submit(e) {
    e.preventDefault();
    const apply = confirmable();
    if (!apply) return;
    const { signal } = attempt;
    [phase, problem] = ['sending', ''];
    e.submitter?.focus(); // The fields become inert.
    draw();
    try {
      announce(await apply());
      if (!signal.aborted) close();
    } catch (error) {
      const { status, message } = asFailure(error);
      if (status === 409 && !signal.aborted) {
        // What was shown no longer holds. The user sees what does, and decides again: the focus
        // leaves the button, so that a second Enter confirms nothing unread.
        element('#close').focus();
        [phase, preview] = ['looking', undefined];
        draw();
        refreshAll();
        return look('the cluster has changed since the last preview, so nothing was done: this is what would happen now');
      }
      problem = status ? message : `${message}, so the change may or may not have been made: look before you repeat it`;
      phase = 'ready';
      if (signal.aborted) announce(problem);
      else draw();
    }
    refreshAll();
  }

  abandon = () => {
    attempt.abort();
    clearTimeout(timer);
  };
  render(dialog, []);
  draw();
  dialog.showModal();
  look();
}

/** The second half of a double click could confirm the preview that follows a refusal. @param {MouseEvent} e */
function firstClickOnly(e) {
  if (e.detail > 1) e.preventDefault();
}

/** @param {HTMLInputElement} input */
const labelOf = (input) => input.ariaLabel ?? input.closest('label')?.querySelector('span')?.firstChild?.textContent ?? input.name;

/** Names the input that the API has refused as the form does, and not by the request's field. @param {Failure} failure */
function inFormsWords({ field, message }) {
  const inputs = /** @type {HTMLInputElement[]} */ ([...dialog.querySelectorAll('[name]')]);
  const input = field && inputs.find(({ name, dataset }) => name === field || dataset.field === field);
  if (!field || !input) return message;
  // A field that is a plain word, such as count, may be a word of the message too.
  return `${labelOf(input)}: ${/[A-Z]/.test(field) ? message.replaceAll(field, labelOf(input).toLowerCase()) : message}`;
}

/** Throws a complaint about an input that is no number within its limits. */
function readForm() {
  const form = /** @type {HTMLFormElement} */ (dialog.firstElementChild);
  const invalid = /** @type {HTMLInputElement | null} */ (form.querySelector('input:invalid'));
  if (invalid) throw new Failure(400, `${labelOf(invalid)}: write a whole number from ${invalid.min} to ${number(Number(invalid.max))}`);
  return Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]));
}

let noticeTimer = 0;

/** Says for a few seconds what has been done. @param {string} text */
export function announce(text) {
  render(element('#notice'), h('p', text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => render(element('#notice'), []), 6000);
}
