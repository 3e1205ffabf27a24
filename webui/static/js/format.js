// Numbers and times as people read them.

import { now } from './cluster.js';

/** @import { Cost, Size, Unit } from './types.js' */

const decimal = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const timeOfDay = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const dayAndMonth = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });
const fewDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const twoDecimals = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const dateAndTime = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });

/** @param {number} n */
export const number = (n) => decimal.format(n);

/** @param {number} n @param {string} noun in the singular */
export const count = (n, noun) => `${number(n)}\u00a0${noun}${n === 1 ? '' : 's'}`;

/** @param {number} mb */
function memory(mb) {
  const power = mb < 1024 ? 0 : mb < 1024 ** 2 ? 1 : 2;
  return `${number(mb / 1024 ** power)}\u00a0${['MB', 'GB', 'TB'][power]}`;
}

/** @param {number} n @param {Unit} unit */
export const amount = (n, unit) => (unit === 'mem' ? memory(n) : count(n, 'vcore'));

/** @param {Size | Cost} of */
const others = (of) => Object.entries(of.other ?? {}).map(([name, n]) => `${number(n)}\u00a0${name}`);

/** @param {Size} of */
export const isNone = (of) => of.cpu + of.mem === 0 && !of.other;

/** @param {Size} of */
export function size(of) {
  const basic = of.other && of.cpu + of.mem === 0 ? [] : [count(of.cpu, 'vcore'), memory(of.mem)];
  return [...basic, ...others(of)].join(' · ');
}

/** @param {Cost} of */
export const cost = (of) => [count(of.cpus, 'cpu'), memory(of.mem), ...others(of)].join(' · ');

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.round(seconds / 60);
  if (seconds < 120) return `${seconds}\u00a0s`;
  if (minutes < 120) return `${minutes}\u00a0min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)}\u00a0h` : count(Math.round(minutes / 60 / 24), 'day');
}

/** Like duration, with tenths where they matter. @param {number} seconds */
export const lasting = (seconds) => (seconds < 10 ? `${number(Math.round(seconds * 10) / 10)}\u00a0s` : duration(1000 * seconds));

/** MB-seconds as GB-hours, or vcore-seconds as vcore-hours. @param {number} seconds @param {Unit} unit */
export function inHours(seconds, unit) {
  const n = seconds / 3600 / (unit === 'mem' ? 1024 : 1);
  return (n > 0 && n < 0.1 ? fewDigits : twoDecimals).format(n);
}

/** The same, with its unit. @param {number} seconds @param {Unit} unit */
export const hours = (seconds, unit) => `${inHours(seconds, unit)}\u00a0${unit === 'mem' ? 'GB' : 'vcore'}-hours`;

/** @param {string} time */
export const ago = (time) => `${duration(now() - Date.parse(time))} ago`;

/** @param {string} time */
export const left = (time) => duration(Date.parse(time) - now());

/** @param {string | number} time */
export const clock = (time) => timeOfDay.format(new Date(time));

/** @param {number} time */
export const day = (time) => dayAndMonth.format(new Date(time));

/** @param {string | number} time */
export const date = (time) => dateAndTime.format(new Date(time));

/** The time of day, with the date unless that is today. @param {string} time */
export const moment = (time) => (new Date(time).toDateString() === new Date(now()).toDateString() ? clock(time) : date(time));

/** Cuts a task's UUID down to its first part. @param {string} id */
export const shortID = (id) => id.replace(/(\.[0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, '$1');

/** Makes a sentence of a message that was written to follow a colon. @param {string} text */
export function sentence(text) {
  // A first word such as elastic.max or nmInstances is a name, and keeps its case.
  return text.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase()) + (/[.?!]$/.test(text) ? '' : '.');
}

/** @param {string[]} names @param {number} most @param {number} [total] if the names are not all */
export function some(names, most, total = names.length) {
  return names.slice(0, most).join(', ') + (total > most ? ` and ${number(total - most)} more` : '');
}
