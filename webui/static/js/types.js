// The bodies of api/v1/, as far as the dashboard reads them. internal/model/apiv1 explains each field.

/** @template T @typedef {{items: T[], total: number, next?: string}} Page */
/** @typedef {{cpu: number, mem: number, other?: Record<string, number>}} Size */
/** @typedef {'cpu' | 'mem'} Unit */
/** @typedef {{cpus: number, mem: number, other?: Record<string, number>}} Cost */
/** @typedef {{time: string, demand: Size, leased: Size, fixed: Size, used: Size}} Sample */
/** @typedef {{name: string, role: string, proof: string}} Caller */
/** @typedef {{cleartext: boolean, tokenFile?: string}} SignIn */
/** @typedef {{name: string, ok: boolean, message?: string, url?: string}} Health */
/** @typedef {{state: string, started: string, total: number, replaced: number, message?: string}} Rollout */

/**
 * @typedef {Sample & {
 *   version: string, framework: {name: string, id: string, role?: string}, health: Health[],
 *   nodes: Record<string, number>, paused: boolean, teardown?: string, cordoned: string[],
 *   autoscale?: {profile: string, min: number, max: number, nodes: number}, rollout?: Rollout,
 * }} Status
 */

/** @typedef {Size & {kind: string, subject: string, count: number, reason: string, message: string, stuck: boolean}} Wait */
/** @typedef {Size & {id: string, since: string, held: boolean}} Lease */
/** @typedef {Size & {id: string, application: string, user: string, state: string, logs?: string}} Container */

/**
 * @typedef {{
 *   id: string, profile?: string, service?: string, state: string, executor: string, priority: number,
 *   autoscaled: boolean, constraints: string[], failures: number, wait?: Wait, host?: string, agent?: string,
 *   pod?: string, address?: string, url?: string, ports?: Record<string, number>, label?: string, elastic: boolean,
 *   revocable: boolean, fixed: Size, leased: Size, used: Size, cost: Cost, masters: number, leases: Lease[],
 *   outdated: string[], cause?: string, deadline?: string, loss?: Loss,
 * }} Node
 */

/**
 * @typedef {Size & {
 *   name: string, elastic: boolean, revocable: boolean, label?: string, executor: string, priority: number,
 *   cost: Cost, count: number,
 * }} Profile
 */

/**
 * @typedef {{
 *   source: string, kind: string, state: string, message?: string, restarts: number, updated?: string,
 *   expires?: string, capacity: (Size & {containers: number, label?: string})[],
 * }} Estimate
 */

/** @typedef {{name: string, overhead: Cost, nodes: number}} Executor */
/** @typedef {{name: string, cost: Cost, maxInstances?: number, instances: Node[], addresses: Record<string, string>}} Service */
/** @typedef {{count: number, ids: string[]}} Applications */
/** @typedef {{containers?: number, running?: Applications, ended?: Applications, unknown?: string}} Loss */
/** @typedef {{application: string, user?: string, containers: number, master: boolean, nodes: number}} Hit */
/** @typedef {{plan?: string, added: Node[], removed: Node[], upgraded?: Node[], hit?: Hit[], hosts: string[], warnings: string[]}} Change */
/** @typedef {{text: string, next: number}} Log */
/** @typedef {{id: number, time: string, level: string, message: string}} Event */
/** @typedef {{file: string, loaded: string, yaml: string, warnings: string[]}} Config */

export {};
