openapi: 3.0.3
info:
  title: Bobbin
  version: "1"
  description: >-
    The scheduler's API. A request that is refused changes nothing. Unknown fields and
    parameters are refused; answers may gain fields. A viewer may GET, and the other methods need
    an operator. The role comes from a token, a client certificate or restApiAnonymous, which
    is none by default. The routes under /api/ but outside /api/v1/ are Apache Myriad's.
security: [{token: []}]

paths:
  /api/v1/status:
    get:
      operationId: getStatus
      summary: The cluster at a glance
      responses:
        "200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/role:
    get:
      operationId: getRole
      summary: Whether this scheduler leads
      responses:
        "200": {description: The role, content: {application/json: {schema: {$ref: "#/components/schemas/Role"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sign-in:
    get:
      operationId: getSignIn
      summary: What a client must know before it sends a token
      security: []
      responses:
        "200": {description: The terms, content: {application/json: {schema: {$ref: "#/components/schemas/SignIn"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/whoami:
    get:
      operationId: getCaller
      summary: Whom this scheduler takes the caller for
      responses:
        "200": {description: The caller, content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/history:
    get:
      operationId: listHistory
      summary: The totals of the last hour or since a time, oldest first, in at most about 1,800 samples
      parameters:
        - {name: limit, in: query, description: "The length of a page", schema: {type: integer, minimum: 1, maximum: 2000, default: 100}}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/since"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/SamplePage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/history/copy:
    get:
      operationId: copyHistory
      summary: The next part of the history's file, for standbys. Its content may change with each release
      parameters:
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A part, content: {application/json: {schema: {$ref: "#/components/schemas/HistoryPart"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/applications:
    get:
      operationId: listApplications
      summary: Those that run, the newest first, and then those that have ended, the last first
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {name: q, in: query, description: "Any part of the ID, the name, the user or the queue", schema: {type: string}}
        - {name: user, in: query, description: "Only those of this user", schema: {type: string}}
        - {name: queue, in: query, description: "Only those of this queue, by its path or the end of that", schema: {type: string}}
        - {name: state, in: query, description: "Only those in this state. Active is accepted or running", schema: {type: string, enum: [active, accepted, running, succeeded, failed, killed, ended]}}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/applications/{id}:
    parameters: [{name: id, in: path, required: true, description: "An application's ID", schema: {type: string}}]
    get:
      operationId: getApplication
      summary: An application, with the nodes that its containers are on
      responses:
        "200": {description: The application, content: {application/json: {schema: {$ref: "#/components/schemas/Application"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/usage:
    get:
      operationId: getUsage
      summary: What was leased and used, by default in the last 24 hours
      parameters:
        - {$ref: "#/components/parameters/by"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {name: limit, in: query, description: "All but so many rows are added up as one", schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
        - {name: steps, in: query, description: "Divide each row among so many equal parts of the period", schema: {type: integer, minimum: 1, maximum: 200}}
      responses:
        "200": {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/usage.csv:
    get:
      operationId: getUsageAsCSV
      summary: The same with all rows but the total, in GB-hours and vcore-hours
      parameters:
        - {$ref: "#/components/parameters/by"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
      responses:
        "200": {description: The report, content: {text/csv: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/savings:
    get:
      operationId: getSavings
      summary: What Bobbin has held beside a static cluster that is sized for the peak, by default in all that is remembered
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
      responses:
        "200": {description: The comparison, content: {application/json: {schema: {$ref: "#/components/schemas/Savings"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/waits:
    get:
      operationId: listWaits
      summary: All that waits and why, the stuck first
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/WaitPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/demand:
    get:
      operationId: listDemand
      summary: The waits of containers and estimates
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/WaitPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes:
    get:
      operationId: listNodes
      summary: The nodes, oldest first
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {name: state, in: query, description: "Only those in this state. With ended, the last 1,000 nodes and services that have", schema: {$ref: "#/components/schemas/State"}}
        - {name: profile, in: query, description: "Only those of this profile", schema: {type: string}}
        - {name: q, in: query, description: "Any part of the ID or the host", schema: {type: string}}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/NodePage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getNode
      summary: A node, or an instance of a service
      responses:
        "200": {description: The node, content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes/{id}/containers:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: listContainers
      summary: What the NodeManager lists, but for those that have ended
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/ContainerPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes/{id}/log:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getLog
      summary: Up to 64 KiB of a node's log, even after its end, for as long as the cluster has it
      parameters:
        - {name: file, in: query, description: "stdout has the NodeManager's or the service's log, stderr the executor's. On Kubernetes both give the pod's one log", schema: {type: string, enum: [stdout, stderr], default: stdout}}
        - {name: offset, in: query, description: "In bytes; without it, the file's end", schema: {type: integer, format: int64, minimum: 0}}
        - {name: before, in: query, description: "In place of offset, the part that ends at this one", schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200": {description: The log, content: {application/json: {schema: {$ref: "#/components/schemas/Log"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes/{id}/drain:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: drainNode
      summary: Remove a node or an instance by name
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/leases:
    get:
      operationId: listLeases
      summary: The leases, by ID
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/LeasePage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/profiles:
    get:
      operationId: listProfiles
      summary: The profiles, by name
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/ProfilePage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/profiles/{name}/count:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: setProfileCount
      summary: Set the number of nodes; takes count
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Flex"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/profiles/{name}/flex:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: flexProfile
      summary: Add or remove nodes; takes by
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Flex"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/services:
    get:
      operationId: listServices
      summary: The services, by name
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/ServicePage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/services/{name}/count:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: setServiceCount
      summary: Set the number of instances; takes count
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Flex"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/services/{name}/flex:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: flexService
      summary: Add or remove instances; takes by
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Flex"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/executors:
    get:
      operationId: listExecutors
      summary: The executors, by name
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/ExecutorPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/estimates:
    get:
      operationId: listEstimates
      summary: The estimators, and the estimates that were posted
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/EstimatePage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/estimates/{source}:
    parameters: [{$ref: "#/components/parameters/source"}]
    put:
      operationId: putEstimate
      summary: Ask for capacity ahead of the demand, in place of this source's last estimate
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewEstimate"}}}}
      responses:
        "200": {description: The estimate, content: {application/json: {schema: {$ref: "#/components/schemas/Estimate"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteEstimate
      summary: Withdraw an estimate
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events:
    get:
      operationId: listEvents
      summary: The last 5,000 lines of the leaders' logs, and as many older warnings and errors, oldest first
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/EventPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events/stream:
    get:
      operationId: streamEvents
      summary: The events as they happen
      parameters:
        - {name: Last-Event-ID, in: header, description: "Begin after this one; 0 for all that are kept", schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200": {description: Server-sent events whose data is an Event, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/config:
    get:
      operationId: getConfig
      summary: The config in force
      responses:
        "200": {description: The config, content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/reload:
    post:
      operationId: reload
      summary: Read the config's file again; one with a fault gets a 422
      responses:
        "200": {description: The config, content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/pause:
    put:
      operationId: pause
      summary: Stop new leases, launches, scaling and replacement
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: resume
      summary: Lift the pause
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cordons/{host}:
    parameters: [{$ref: "#/components/parameters/host"}]
    put:
      operationId: cordon
      summary: Keep new nodes, services and leases off a host
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: uncordon
      summary: Lift a cordon
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/rollout:
    get:
      operationId: getRollout
      summary: The last rolling restart
      responses:
        "200": {description: The rollout, content: {application/json: {schema: {$ref: "#/components/schemas/Rollout"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: startRollout
      summary: Begin a rolling restart; removed has all that it will replace
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Restart"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: cancelRollout
      summary: Replace no further node
      responses:
        "200": {description: The rollout, content: {application/json: {schema: {$ref: "#/components/schemas/Rollout"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/teardown:
    post:
      operationId: tearDown
      summary: Drain and remove the framework, which ends the scheduler
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Teardown"}}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: cancelTeardown
      summary: Cancel a teardown whose nodes have not begun to stop
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/artifacts/{digest}/{name}:
    parameters: [{$ref: "#/components/parameters/digest"}, {$ref: "#/components/parameters/name"}]
    get:
      operationId: getArtifact
      summary: The executor or an archive, for nodes to fetch. The digest is its credential
      security: []
      responses:
        "200": {description: The file, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      responses:
        "200": {description: OpenAPI 3, content: {application/yaml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process runs
      security: []
      responses:
        "200": {description: It does, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the leader has the cluster, its store and the anchor
      security: []
      responses:
        "200": {description: It has, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /metrics:
    get:
      operationId: getMetrics
      summary: This scheduler's metrics
      responses:
        "200": {description: Prometheus's format, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}

  /api/cluster/flexup:
    put:
      operationId: myriadFlexUp
      summary: Add nodes
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MyriadFlexUp"}}}}
      responses:
        "202": {description: Stored; the text is empty or a warning, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/cluster/flexdown:
    put:
      operationId: myriadFlexDown
      summary: Remove nodes
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MyriadFlexDown"}}}}
      responses:
        "202": {description: Stored; the text is empty or a warning, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/cluster/flexupservice:
    put:
      operationId: myriadFlexUpService
      summary: Add instances of a service
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MyriadService"}}}}
      responses:
        "202": {description: Stored; the text is empty or a warning, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/cluster/flexdownservice:
    put:
      operationId: myriadFlexDownService
      summary: Remove instances of a service
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MyriadService"}}}}
      responses:
        "202": {description: Stored; the text is empty or a warning, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/state:
    get:
      operationId: myriadState
      summary: The task IDs of nodes and services, by state
      responses:
        "200": {description: Four lists, content: {application/json: {schema: {$ref: "#/components/schemas/MyriadState"}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/config:
    get:
      operationId: myriadConfig
      summary: The config, in Myriad's shape
      responses:
        "200": {description: The config, content: {application/json: {schema: {$ref: "#/components/schemas/MyriadConfig"}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/framework/shutdown/framework:
    post:
      operationId: myriadShutdown
      summary: Tear down by force
      responses:
        "200": {description: Done}
        default: {$ref: "#/components/responses/PlainError"}
  /api/artifacts/config.tgz:
    get:
      operationId: myriadConfigArchive
      summary: The file servedConfigPath, for operators only
      responses:
        "200": {description: The file, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/artifacts/binary.tgz:
    get:
      operationId: myriadBinaryArchive
      summary: The file servedBinaryPath, for operators only
      responses:
        "200": {description: The file, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/PlainError"}
  /api/application.wadl:
    get:
      operationId: myriadWADL
      summary: Myriad's routes
      responses:
        "200": {description: WADL, content: {application/vnd.sun.wadl+xml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/PlainError"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From the file that restApiTokenFile names}

  parameters:
    limit: {name: limit, in: query, description: The length of a page, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: The last page's next, schema: {type: string}}
    since: {name: since, in: query, description: "How long ago, such as 90m or 7d, or a date or a time, which is in UTC unless it says otherwise", schema: {type: string}}
    until: {name: until, in: query, description: "Like since; now by default", schema: {type: string}}
    by: {name: by, in: query, description: What each row is, schema: {type: string, enum: [queue, user, application], default: queue}}
    id: {name: id, in: path, required: true, description: "A task ID", schema: {type: string}}
    name: {name: name, in: path, required: true, description: "Of the profile, the service or the file", schema: {type: string}}
    source: {name: source, in: path, required: true, description: "Up to 64 letters, digits, - and _", schema: {type: string}}
    host: {name: host, in: path, required: true, description: "As the cluster names it, with or without the domain", schema: {type: string}}
    digest: {name: digest, in: path, required: true, description: "Follows from the content, but is not its plain checksum", schema: {type: string}}

  responses:
    Change: {description: "What was done or, in a dry run, would be", content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}}
    Error: {description: A refusal or a failure, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    PlainError: {description: A refusal or a failure, content: {text/plain: {schema: {type: string}}}}

  schemas:
    State: {type: string, enum: [pending, staging, running, stopping, ended]}
    Error:
      type: object
      required: [error, fix]
      properties:
        error: {type: string, description: The cause}
        field: {type: string, description: "Of the body, the query or the path"}
        fix: {type: string}
    Size:
      description: An amount as YARN counts it
      type: object
      required: [cpu, mem]
      properties:
        cpu: {type: integer, format: int64, description: Vcores}
        mem: {type: integer, format: int64, description: MB}
        other: {$ref: "#/components/schemas/Other"}
    Other:
      description: YARN's resource types besides memory and vcores, by name and in the unit of each. It is left out if there are none, and always for a container or an estimate.
      type: object
      additionalProperties: {type: integer, format: int64}
    Cost:
      description: An amount as the cluster counts it
      type: object
      required: [cpus, mem]
      properties:
        cpus: {type: number}
        mem: {type: integer, format: int64, description: MB}
        other: {$ref: "#/components/schemas/Other"}
    Status:
      type: object
      required: [version, framework, health, time, demand, leased, fixed, used, overhead, nodes, leases, paused, cordoned]
      properties:
        version: {type: string}
        framework: {$ref: "#/components/schemas/Framework"}
        health: {type: array, items: {$ref: "#/components/schemas/Health"}}
        time: {type: string, format: date-time}
        demand: {allOf: [{$ref: "#/components/schemas/Size"}], description: Of the containers that wait}
        leased: {$ref: "#/components/schemas/Size"}
        fixed: {allOf: [{$ref: "#/components/schemas/Size"}], description: The profiles of the running nodes}
        used: {allOf: [{$ref: "#/components/schemas/Size"}], description: What the ResourceManager has allocated on them}
        seconds: {type: number, description: Always absent}
        unknown: {type: boolean, description: "The ResourceManager is away, so demand and used say nothing"}
        gap: {type: boolean, description: Always absent}
        overhead: {allOf: [{$ref: "#/components/schemas/Cost"}], description: What nodes and services have from the cluster beside YARN's room}
        yarn: {$ref: "#/components/schemas/YARN"}
        nodes: {type: object, additionalProperties: {type: integer}, description: By state}
        leases: {type: integer}
        paused: {type: boolean}
        teardown: {type: string, format: date-time, description: "Its deadline, while one drains"}
        cordoned: {type: array, items: {type: string}, description: Hosts}
        autoscale: {$ref: "#/components/schemas/Autoscale"}
        rollout: {allOf: [{$ref: "#/components/schemas/Rollout"}], description: The last one}
    Framework:
      type: object
      required: [name, id]
      properties:
        name: {type: string}
        id: {type: string, description: Empty until the cluster has given one}
        role: {type: string, description: "Always there on Mesos, and never on Kubernetes"}
    Health:
      type: object
      required: [name, ok]
      properties:
        name: {type: string, enum: [mesos, kubernetes, resourcemanager, store, anchor, history]}
        ok: {type: boolean}
        message: {type: string, description: Why not}
        url: {type: string, description: Of its web pages}
    Sample:
      type: object
      required: [time, demand, leased, fixed, used]
      properties:
        time: {type: string, format: date-time}
        demand: {allOf: [{$ref: "#/components/schemas/Size"}], description: Of the containers that wait}
        leased: {$ref: "#/components/schemas/Size"}
        fixed: {allOf: [{$ref: "#/components/schemas/Size"}], description: The profiles of the running nodes}
        used: {allOf: [{$ref: "#/components/schemas/Size"}], description: What the ResourceManager has allocated on them}
        seconds: {type: number, description: The sizes are the means over so long before the time}
        unknown: {type: boolean, description: "The ResourceManager was not seen, so demand and used say nothing"}
        gap: {type: boolean, description: "No scheduler was watching, so leased and fixed were filled in afterwards"}
    YARN:
      description: The ResourceManager's totals over all partitions. It is absent while that is away
      type: object
      required: [total, nodes, static, anchor, used, staticUsed, staticNodes]
      properties:
        total: {allOf: [{$ref: "#/components/schemas/Size"}], description: "The sum of the next three"}
        nodes: {allOf: [{$ref: "#/components/schemas/Size"}], description: "Bobbin's nodes"}
        static: {allOf: [{$ref: "#/components/schemas/Size"}], description: "The NodeManagers that are not Bobbin's"}
        anchor: {allOf: [{$ref: "#/components/schemas/Size"}], description: "What the cluster could still grant"}
        used: {$ref: "#/components/schemas/Size"}
        staticUsed: {$ref: "#/components/schemas/Size"}
        staticNodes: {type: integer}
    HistoryPart:
      type: object
      required: [format, entries, until, more]
      properties:
        format: {type: integer}
        entries: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}
        until: {type: integer, format: int64, description: "The after of the next request"}
        more: {type: boolean}
    HistoryEntry:
      type: object
      required: [table, key, value]
      properties:
        table: {type: string}
        key: {type: integer, format: int64}
        value: {type: string, format: byte}
    Application:
      type: object
      required: [id, name, user, queue, type, state, started, url, asked, containers, holds, leases, waits, leasedMBSeconds, usedMBSeconds, leasedVcoreSeconds, usedVcoreSeconds, waited, reasons, timeline]
      properties:
        id: {type: string}
        name: {type: string}
        user: {type: string}
        queue: {type: string}
        type: {type: string}
        state: {type: string, enum: [accepted, running, succeeded, failed, killed, ended], description: "The last is for one whose result is not known"}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        url: {type: string, description: "Of its page at the ResourceManager"}
        diagnostics: {type: string}
        asked: {type: array, items: {$ref: "#/components/schemas/Capacity"}, description: "Each size that it was seen to ask for, with the most that have waited at once"}
        containers: {type: integer}
        holds: {$ref: "#/components/schemas/Size"}
        leases: {type: integer, description: "So many of its containers stand on leases. Beside fixed sizes or static NodeManagers that is an estimate"}
        waits: {type: array, items: {$ref: "#/components/schemas/Wait"}}
        nodes: {type: array, items: {$ref: "#/components/schemas/Placement"}, description: "Not in a list"}
        nodesUnknown: {type: string, description: "Why it lacks nodes"}
        leasedMBSeconds: {type: number, description: "What Bobbin has held from the cluster for it, as leases or as fixed sizes"}
        usedMBSeconds: {type: number, description: "What YARN has allocated to it, on static NodeManagers too"}
        leasedVcoreSeconds: {type: number}
        usedVcoreSeconds: {type: number}
        waited: {$ref: "#/components/schemas/Waited"}
        reasons: {type: object, additionalProperties: {type: number}, description: "The seconds for which each has kept it waiting"}
        timeline: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Placement:
      description: What an application has on one node
      type: object
      required: [address, containers, cpu, mem]
      properties:
        address: {type: string, description: "The node's name at the ResourceManager"}
        node: {type: string, description: "Its ID, unless it is a static NodeManager"}
        containers: {type: integer}
        cpu: {type: integer, format: int64, description: "Vcores together"}
        mem: {type: integer, format: int64, description: "MB together"}
        other: {$ref: "#/components/schemas/Other"}
    Waited:
      description: The seconds for which an application has had a request without a container, by whose doing
      type: object
      required: [bobbin, cluster, yarn, unwatched]
      properties:
        bobbin: {type: number}
        cluster: {type: number}
        yarn: {type: number}
        unwatched: {type: number, description: "No scheduler saw the application, so it may have waited or not"}
    Step:
      description: A part of an application's life
      type: object
      required: [time, seconds, holds, waited]
      properties:
        time: {type: string, format: date-time, description: "Its start"}
        seconds: {type: number}
        holds: {allOf: [{$ref: "#/components/schemas/Size"}], description: "The mean"}
        waited: {$ref: "#/components/schemas/Waited"}
    Consumption:
      type: object
      required: [leasedMBSeconds, usedMBSeconds, leasedVcoreSeconds, usedVcoreSeconds]
      properties:
        leasedMBSeconds: {type: number, description: "What Bobbin has held from the cluster for it, as leases or as fixed sizes"}
        usedMBSeconds: {type: number, description: "What YARN has allocated to it, on static NodeManagers too"}
        leasedVcoreSeconds: {type: number}
        usedVcoreSeconds: {type: number}
    Report:
      type: object
      required: [by, since, until, gapSeconds, items, total]
      properties:
        by: {type: string, enum: [queue, user, application]}
        since: {type: string, format: date-time, description: "No earlier than the history begins"}
        until: {type: string, format: date-time}
        gapSeconds: {type: number, description: "The time in which no scheduler was watching, which is filled in"}
        items: {type: array, items: {$ref: "#/components/schemas/Usage"}, description: "Those that have leased most first, and then the rows that are nobody's"}
        total: {$ref: "#/components/schemas/Usage"}
    Usage:
      type: object
      required: [name, kind, leasedMBSeconds, usedMBSeconds, leasedVcoreSeconds, usedVcoreSeconds]
      properties:
        name: {type: string, description: "For an application its ID"}
        kind: {type: string, enum: [queue, user, application, others, idle, overhead, total]}
        title: {type: string, description: "An application's name"}
        user: {type: string}
        queue: {type: string}
        leasedMBSeconds: {type: number, description: "What Bobbin has held from the cluster for it, as leases or as fixed sizes"}
        usedMBSeconds: {type: number, description: "What YARN has allocated to it, on static NodeManagers too"}
        leasedVcoreSeconds: {type: number}
        usedVcoreSeconds: {type: number}
        steps: {type: array, items: {$ref: "#/components/schemas/Consumption"}, description: "If the query asks for some, but not for an application or the others"}
    Savings:
      type: object
      required: [since, until, gapSeconds, peak, held, static, assumptions]
      properties:
        since: {type: string, format: date-time, description: "No earlier than the history begins"}
        until: {type: string, format: date-time}
        gapSeconds: {type: number, description: "The time in which no scheduler was watching, which is filled in"}
        peak: {allOf: [{$ref: "#/components/schemas/Size"}], description: "The most that containers have had on Bobbin's nodes at once, with the overhead"}
        held: {$ref: "#/components/schemas/Held"}
        static: {$ref: "#/components/schemas/Held"}
        assumptions: {type: array, items: {type: string}}
    Held:
      type: object
      required: [mbSeconds, vcoreSeconds]
      properties:
        mbSeconds: {type: number}
        vcoreSeconds: {type: number}
    Autoscale:
      type: object
      required: [profile, min, max, nodes]
      properties:
        profile: {type: string}
        min: {type: integer}
        max: {type: integer}
        nodes: {type: integer, description: That it has now}
    Role:
      type: object
      required: [role]
      properties:
        role: {type: string, enum: [leader, standby, waiting]}
        leader: {type: string, description: Its URL}
        reason: {type: string, description: Why it waits}
    SignIn:
      type: object
      required: [cleartext]
      properties:
        cleartext: {type: boolean, description: Whether a token may cross the network unencrypted}
        tokenFile: {type: string, description: "The path of the tokens, for a caller on the scheduler's machine"}
    Caller:
      type: object
      required: [name, role, proof]
      properties:
        name: {type: string, description: As the log has it}
        role: {type: string, enum: [viewer, operator]}
        proof: {type: string, enum: [token, certificate, none]}
    Wait:
      type: object
      required: [kind, subject, count, cpu, mem, reason, message, party, stuck]
      properties:
        kind: {type: string, enum: [containers, estimate, node, service, rollout, teardown]}
        subject: {type: string, description: "The application's ID, the estimate's source or the task's ID"}
        count: {type: integer}
        cpu: {type: integer, format: int64, description: Vcores of each}
        mem: {type: integer, format: int64, description: MB of each}
        other: {$ref: "#/components/schemas/Other"}
        reason: {type: string, description: "A fixed word, such as mesos-full, which is cluster-full on Kubernetes"}
        message: {type: string, description: "The figures, and then the remedy"}
        party: {type: string, enum: [bobbin, cluster, yarn], description: Whose doing the wait is}
        stuck: {type: boolean, description: It may last until somebody acts}
    Node:
      description: A node, or an instance of a service. From host on, its fields are zero or absent while it is pending
      type: object
      required: [id, state, executor, priority, autoscaled, constraints, failures, elastic, revocable, fixed, leased, used, cost, masters, leases, outdated]
      properties:
        id: {type: string, description: Empty in a dry run's added}
        profile: {type: string}
        service: {type: string}
        state: {$ref: "#/components/schemas/State"}
        executor: {type: string}
        priority: {type: integer}
        autoscaled: {type: boolean}
        constraints: {type: array, items: {type: string}}
        preferredHosts: {type: array, items: {type: string}}
        failures: {type: integer, description: "Of those that it replaces, in a row"}
        wait: {$ref: "#/components/schemas/Wait"}
        loss: {allOf: [{$ref: "#/components/schemas/Loss"}], description: Only of a launched node that a dry run would remove}
        host: {type: string}
        agent: {type: string, description: "The ID of its agent, on Mesos"}
        pod: {type: string, description: "NAMESPACE/NAME of its pod, on Kubernetes"}
        address: {type: string, description: Its name at the ResourceManager}
        url: {type: string, description: Of its web pages}
        ports: {type: object, additionalProperties: {type: integer}, description: By Hadoop property}
        label: {type: string}
        elastic: {type: boolean}
        revocable: {type: boolean}
        fixed: {$ref: "#/components/schemas/Size"}
        leased: {$ref: "#/components/schemas/Size"}
        used: {$ref: "#/components/schemas/Size"}
        cost: {allOf: [{$ref: "#/components/schemas/Cost"}], description: "Of its task and executor, without the leases"}
        masters: {type: integer, description: ApplicationMasters on it}
        leases: {type: array, items: {$ref: "#/components/schemas/Lease"}}
        outdated: {type: array, items: {type: string, enum: [profile, service, executor, bobbin, addresses]}, description: What has changed since its launch}
        cause: {type: string, enum: [request, rollout, maintenance, eviction, teardown, external, idle, unreachable], description: Why it drains}
        deadline: {type: string, format: date-time, description: "Of its drain, if that has one"}
        ended: {type: string, format: date-time}
    Lease:
      type: object
      required: [id, node, cpu, mem, since, held]
      properties:
        id: {type: string}
        node: {type: string}
        cpu: {type: integer, format: int64, description: Vcores}
        mem: {type: integer, format: int64, description: MB}
        other: {$ref: "#/components/schemas/Other"}
        since: {type: string, format: date-time, description: This scheduler has known of it}
        held: {type: boolean, description: For an estimate}
    Container:
      type: object
      required: [id, application, user, state, cpu, mem]
      properties:
        id: {type: string}
        application: {type: string}
        user: {type: string}
        state: {type: string}
        cpu: {type: integer, format: int64, description: Vcores}
        mem: {type: integer, format: int64, description: MB}
        other: {$ref: "#/components/schemas/Other"}
        logs: {type: string, description: A URL}
    Log:
      type: object
      required: [text, from, next]
      properties:
        text: {type: string}
        from: {type: integer, format: int64, description: Its offset}
        next: {type: integer, format: int64, description: The offset after it}
        ended: {type: boolean, description: The node has}
    Profile:
      type: object
      required: [name, cpu, mem, elastic, revocable, executor, priority, cost, count]
      properties:
        name: {type: string}
        cpu: {type: integer, format: int64, description: Vcores}
        mem: {type: integer, format: int64, description: MB}
        other: {$ref: "#/components/schemas/Other"}
        elastic: {type: boolean}
        revocable: {type: boolean}
        label: {type: string}
        executor: {type: string}
        priority: {type: integer}
        cost: {allOf: [{$ref: "#/components/schemas/Cost"}], description: "Of one node, with its overhead"}
        count: {type: integer, description: "Of its nodes, but for those that drain or are autoscaled"}
    Executor:
      type: object
      required: [name, overhead, nodes]
      properties:
        name: {type: string}
        overhead: {allOf: [{$ref: "#/components/schemas/Cost"}], description: Of a node}
        nodes: {type: integer}
    Service:
      type: object
      required: [name, cost, instances, addresses]
      properties:
        name: {type: string}
        cost: {allOf: [{$ref: "#/components/schemas/Cost"}], description: Of one instance}
        maxInstances: {type: integer}
        instances: {type: array, items: {$ref: "#/components/schemas/Node"}}
        addresses: {type: object, additionalProperties: {type: string}, description: "What new nodes are told, by Hadoop property"}
    Flex:
      type: object
      properties:
        count: {type: integer, description: "From 0 to 10000, of those that the constraints choose"}
        by: {type: integer, description: "Up to 10000, and negative to remove"}
        constraints: {type: array, items: {type: string}, description: "They go with new nodes, and choose among those to remove"}
        preferredHosts: {type: array, items: {type: string}, description: The best first}
        executor: {type: string, description: In place of the profile's}
        force: {type: boolean, description: Remove without draining}
        dryRun: {type: boolean}
        plan: {$ref: "#/components/schemas/Plan"}
    Drain:
      type: object
      properties:
        force: {type: boolean, description: Stop it at once}
        replace: {type: boolean, description: Add another like it}
        dryRun: {type: boolean}
        plan: {$ref: "#/components/schemas/Plan"}
    Restart:
      type: object
      properties:
        profile: {type: string, description: Only its nodes}
        executor: {type: string, description: Move the nodes to it}
        all: {type: boolean, description: Those that are up to date too}
        inPlace: {type: boolean, description: "Replace none, and give the new binary to each that can take it in place"}
        batch: {type: integer, description: How many at a time; 1 by default}
        dryRun: {type: boolean}
        plan: {$ref: "#/components/schemas/Plan"}
    Teardown:
      type: object
      properties:
        force: {type: boolean, description: "Wait for no application, and answer when it is over"}
        dryRun: {type: boolean}
        plan: {$ref: "#/components/schemas/Plan"}
    Change:
      type: object
      required: [dryRun, added, removed, hosts, warnings]
      properties:
        dryRun: {type: boolean}
        plan: {type: string, description: "Only in a dry run. Send it with the same request to do exactly this"}
        added: {type: array, items: {$ref: "#/components/schemas/Node"}}
        removed: {type: array, items: {$ref: "#/components/schemas/Node"}}
        upgraded: {type: array, items: {$ref: "#/components/schemas/Node"}, description: "Those to which a rollout gives a new binary in place. They lose nothing"}
        hit: {type: array, items: {$ref: "#/components/schemas/Hit"}, description: "Only in a dry run. The running applications that would lose something, the worst hit first"}
        evicted: {type: array, items: {$ref: "#/components/schemas/Node"}, description: "Those of lower priority that would drain to make room for the added ones, as things stand"}
        hosts: {type: array, items: {type: string}, description: Where the added ones could start now}
        warnings: {type: array, items: {type: string}}
    Plan: {type: string, description: "From the same request's dry run. With it, the request does exactly what that showed, or gets a 409 and changes nothing"}
    Hit:
      description: What one application would lose if the removed nodes stopped now. It lacks what is on a node whose loss is unknown
      type: object
      required: [application, containers, master, nodes]
      properties:
        application: {type: string}
        user: {type: string}
        containers: {type: integer, description: "With none, it has only shuffle output or logs to lose"}
        master: {type: boolean, description: One of them is its ApplicationMaster}
        nodes: {type: integer, description: It has something on so many of the nodes}
    Loss:
      description: What would be lost if a node stopped now. A field that is absent is not known
      type: object
      properties:
        containers: {type: integer, description: With the ApplicationMasters}
        masters: {type: integer, description: ApplicationMasters}
        running: {allOf: [{$ref: "#/components/schemas/Applications"}], description: The running applications whose shuffle output and logs are on it}
        ended: {allOf: [{$ref: "#/components/schemas/Applications"}], description: The applications that have only their logs left on it}
        unknown: {type: string, description: Why a field is absent}
    Applications:
      type: object
      required: [count, ids]
      properties:
        count: {type: integer}
        ids: {type: array, items: {type: string}, description: Of the first five}
    Rollout:
      type: object
      required: [state, started, total, replaced]
      properties:
        state: {type: string, enum: [running, done, failed, cancelled]}
        started: {type: string, format: date-time}
        total: {type: integer}
        replaced: {type: integer, description: With those that were upgraded in place}
        message: {type: string, description: Why it has failed}
    Capacity:
      type: object
      required: [containers, cpu, mem]
      properties:
        containers: {type: integer}
        cpu: {type: integer, format: int64, description: Vcores of each}
        mem: {type: integer, format: int64, description: MB of each}
        other: {$ref: "#/components/schemas/Other"}
        label: {type: string}
    NewEstimate:
      description: It has one of ttl and expires, at most 7 days ahead
      type: object
      required: [capacity]
      properties:
        capacity: {type: array, items: {$ref: "#/components/schemas/Capacity"}}
        ttl: {type: string, description: Such as 90s or 2h}
        expires: {type: string, format: date-time}
    Estimate:
      type: object
      required: [source, kind, state, restarts, capacity]
      properties:
        source: {type: string}
        kind: {type: string, enum: [yarn, fixed, schedule, command, api]}
        state: {type: string, enum: [starting, ok, unmet, hung, flooding, panicked, rubbish, failed]}
        message: {type: string}
        restarts: {type: integer}
        updated: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        capacity: {type: array, items: {$ref: "#/components/schemas/Capacity"}}
    Event:
      type: object
      required: [id, time, level, message]
      properties:
        id: {type: integer, format: int64, description: "Rises, but not by one"}
        time: {type: string, format: date-time}
        level: {type: string, enum: [info, warning, error]}
        message: {type: string}
    Config:
      type: object
      required: [file, loaded, yaml, warnings]
      properties:
        file: {type: string}
        loaded: {type: string, format: date-time}
        yaml: {type: string, description: "With every default, and without the values of secrets"}
        warnings: {type: array, items: {type: string}}

    SamplePage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Sample"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    ApplicationPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Application"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    WaitPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Wait"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    NodePage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Node"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    ContainerPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Container"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    LeasePage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Lease"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    ProfilePage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Profile"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    ServicePage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Service"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    ExecutorPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Executor"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    EstimatePage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Estimate"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}
    EventPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Event"}}
        total: {type: integer, description: On all pages}
        next: {type: string, description: Absent on the last page}

    MyriadFlexUp:
      type: object
      required: [profile, instances]
      properties:
        profile: {type: string}
        instances: {oneOf: [{type: integer, minimum: 1, maximum: 10000}, {type: string}]}
        constraints: {type: array, items: {type: string}}
        preferredHosts: {type: array, items: {type: string}}
        executor: {type: string}
    MyriadFlexDown:
      type: object
      required: [profile, instances]
      properties:
        profile: {type: string}
        instances: {oneOf: [{type: integer, minimum: 1, maximum: 10000}, {type: string}]}
        constraints: {type: array, items: {type: string}}
        force: {type: boolean}
    MyriadService:
      type: object
      required: [serviceName, instances]
      properties:
        serviceName: {type: string}
        instances: {oneOf: [{type: integer, minimum: 1, maximum: 10000}, {type: string}]}
    MyriadState:
      type: object
      required: [pendingTasks, stagingTasks, activeTasks, killableTasks]
      properties:
        pendingTasks: {type: array, items: {type: string}}
        stagingTasks: {type: array, items: {type: string}}
        activeTasks: {type: array, items: {type: string}}
        killableTasks: {type: array, items: {type: string}}
    MyriadConfig:
      description: Named after the getters of Myriad's configuration. An optional value shows only whether it is present
      type: object
