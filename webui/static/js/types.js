// The bodies of api/v1/, as far as the dashboard reads them. internal/model/apiv1 explains each field.

/** @template T @typedef {{items: T[], total: number, next?: string}} Page */
/** @typedef {{cpu: number, mem: number, other?: Record<string, number>}} Size */
/** @typedef {'cpu' | 'mem'} Unit */
/** @typedef {{cpus: number, mem: number, other?: Record<string, number>}} Cost */
/** @typedef {{time: string, demand: Size, leased: Size, fixed: Size, used: Size, seconds?: number, unknown?: boolean, gap?: boolean}} Sample */
/** @typedef {{total: Size, nodes: Size, static: Size, anchor: Size, used: Size, staticUsed: Size, staticNodes: number}} YARN */
/** @typedef {{name: string, role: string, proof: string}} Caller */
/** @typedef {{cleartext: boolean, tokenFile?: string}} SignIn */
/** @typedef {{name: string, ok: boolean, message?: string, url?: string}} Health */
/** @typedef {{state: string, started: string, total: number, replaced: number, message?: string}} Rollout */

/**
 * @typedef {Sample & {
 *   version: string, framework: {name: string, id: string, role?: string}, health: Health[],
 *   nodes: Record<string, number>, paused: boolean, teardown?: string, cordoned: string[],
 *   autoscale?: {profile: string, min: number, max: number, nodes: number}, rollout?: Rollout, overhead: Cost, yarn?: YARN,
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
 *   outdated: string[], cause?: string, deadline?: string, ended?: string, loss?: Loss,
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
/** @typedef {{plan?: string, added: Node[], removed: Node[], upgraded?: Node[], evicted?: Node[], hit?: Hit[], hosts: string[], warnings: string[]}} Change */
/** @typedef {{text: string, from: number, next: number, ended?: boolean}} Log */
/** @typedef {{id: number, time: string, level: string, message: string}} Event */
/** @typedef {{file: string, loaded: string, yaml: string, warnings: string[]}} Config */

/** @typedef {{leasedMBSeconds: number, usedMBSeconds: number, leasedVcoreSeconds: number, usedVcoreSeconds: number}} Consumption */
/** @typedef {{bobbin: number, cluster: number, yarn: number, unwatched: number}} Waited */
/** @typedef {{time: string, seconds: number, holds: Size, waited: Waited}} Step */

/**
 * @typedef {Consumption & {
 *   id: string, name: string, user: string, queue: string, type: string, state: string, started: string, ended?: string,
 *   url: string, diagnostics?: string, asked: (Size & {containers: number, label?: string})[], containers: number, holds: Size,
 *   leases: number, waits: Wait[], nodes?: (Size & {address: string, node?: string, containers: number})[], nodesUnknown?: string,
 *   waited: Waited, reasons: Record<string, number>, timeline: Step[],
 * }} Application
 */

/** @typedef {{since: string, until: string, gapSeconds: number}} Period */
/** @typedef {Consumption & {name: string, kind: string, title?: string, user?: string, queue?: string, steps?: Consumption[]}} Usage */
/** @typedef {Period & {by: string, items: Usage[], total: Usage}} Report */
/** @typedef {{mbSeconds: number, vcoreSeconds: number}} Held */
/** @typedef {Period & {peak: Size, held: Held, static: Held, assumptions: string[]}} Savings */

export {};
