// Requests to api/v1/, which lies beside the page under any path prefix.

/** @import { Page, SignIn } from './types.js' */

/** An answer from 400 up or, with a status of 0, none that the scheduler gave. */
export class Failure extends Error {
  /** @param {number} status @param {string} cause @param {string} [fix] @param {string} [field] of the request, which is at fault */
  constructor(status, cause, fix, field) {
    super(fix ? `${cause}: ${fix}` : cause);
    this.status = status;
    this.field = field;
  }
}

/** Returns a caught Failure, and throws anything else on. @param {unknown} error */
export function asFailure(error) {
  if (error instanceof Failure) return error;
  throw error;
}

// One proxy may serve several schedulers.
const tokenKey = `bobbin token ${location.pathname}`;

export const token = {
  /** The scheduler has answered 401, and there is no new token yet. */
  wanted: false,
  get value() {
    return sessionStorage.getItem(tokenKey) ?? '';
  },
  set value(value) {
    sessionStorage.setItem(tokenKey, value);
    this.wanted = !value;
  },
};

/** A link may sign in with #token=…, which no browser sends on. It is taken out of the address at once. */
function takeLink() {
  const [, given] = /^#token=([!-~]+)$/.exec(location.hash) ?? [];
  if (!given) return;
  token.value = given;
  history.replaceState(null, '', '#/');
  dispatchEvent(new Event('refresh'));
}
takeLink();
addEventListener('hashchange', takeLink);

/** @type {SignIn | undefined} what the scheduler has last said of signing in */
export let terms;

export async function askTerms() {
  const response = await fetch('api/v1/sign-in', { cache: 'no-store', signal: AbortSignal.timeout(10_000) }).catch(unanswered);
  terms = response.ok ? parse(await response.text().catch(unanswered)) : unanswered();
}

/** A page is secure if it has come by HTTPS or from loopback. */
export const maySendToken = () => isSecureContext || Boolean(terms?.cleartext);

/** @param {string} path @param {RequestInit & {headers?: Record<string, string>}} init */
async function request(path, init) {
  if (token.value && !maySendToken()) {
    await askTerms();
    if (!maySendToken()) token.value = '';
  }
  const sent = token.value;
  const headers = { ...init.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
  const response = await fetch(`api/v1/${path}`, { ...init, headers, cache: 'no-store' }).catch(unanswered);
  if (response.ok) return response;
  if (response.status === 401 && sent === token.value) token.wanted = true;
  const body = await response.json().catch(() => undefined);
  // A proxy's error has a body of its own.
  throw body?.error
    ? new Failure(response.status, body.error, body.fix, body.field)
    : new Failure(response.status < 500 ? response.status : 0, `the answer was HTTP ${response.status}`);
}

/** @returns {never} */
function unanswered() {
  throw new Failure(0, 'the scheduler does not answer');
}

/** Go writes an empty list or map as null. @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text, (_, value) => value ?? []);
  } catch {
    throw new Failure(0, 'the answer was not JSON', 'see whether a proxy wants you to log in');
  }
}

/** @template T @param {string} path @param {AbortSignal} signal @returns {Promise<T>} */
export async function get(path, signal) {
  const response = await request(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(10_000)]) });
  return parse(await response.text().catch(unanswered));
}

/** Saves a text as a file. A link could not send the token. @param {string} path @param {string} name */
export async function download(path, name) {
  const text = await (await request(path, {})).blob().catch(unanswered);
  // Without a byte-order mark, Excel would not read it as UTF-8.
  const href = URL.createObjectURL(new Blob(['\ufeff', text], { type: text.type }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Reads every page of a list. @template T @param {string} path @param {AbortSignal} signal */
export async function list(path, signal) {
  /** @type {T[]} */
  const items = [];
  let after = '';
  do {
    /** @type {Page<T>} */
    const page = await get(path + query({ limit: '1000', after }), signal);
    items.push(...page.items);
    after = page.next ?? '';
  } while (after);
  return items;
}

/** @template T @param {string} method @param {string} path @param {object} [body] @returns {Promise<T>} */
export async function send(method, path, body) {
  const response = await request(path, {
    method,
    signal: AbortSignal.timeout(30_000),
    ...(body && { body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } }),
  });
  return parse((await response.text().catch(unanswered)) || '{}');
}

/**
 * Yields the data of server-sent events, as many as have come, until the stream ends.
 * EventSource could not send the token.
 * @template T @param {string} path @param {number} lastID @param {AbortSignal} signal
 * @returns {AsyncGenerator<T[]>}
 */
export async function* stream(path, lastID, signal) {
  const { body } = await request(path, { signal, headers: { Accept: 'text/event-stream', 'Last-Event-ID': String(lastID) } });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = '';
  for (;;) {
    const { done, value } = await reader.read().catch(unanswered);
    if (done) return;
    const blocks = (partial + value).split(/\r?\n\r?\n/);
    partial = blocks.pop() ?? '';
    yield blocks.map(dataOf).filter(Boolean).map(parse);
  }
}

/** @param {string} block one event */
const dataOf = (block) => block.split(/\r?\n/).flatMap((line) => (line.startsWith('data:') ? line.slice(5) : [])).join('\n');

/** Makes a query, with its question mark, of the values that are not empty. @param {Record<string, string>} values */
export function query(values) {
  const text = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return text && `?${text}`;
}

/** A template tag that escapes each value. @param {TemplateStringsArray} parts @param {string[]} values */
export const escaped = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
