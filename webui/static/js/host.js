/**
 * Whether two names are of one host, as the scheduler decides it: in any case, and with or without the domain.
 * @param {string} a @param {string} b
 */
export function sameHost(a, b) {
  const [short, long] = [a, b].map((name) => name.toLowerCase()).sort((x, y) => x.length - y.length);
  const isAddress = /^[\d.]+$|:/.test(long);
  return long === short || (!isAddress && long.startsWith(`${short}.`));
}
