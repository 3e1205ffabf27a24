# Sample alerts for Prometheus. Scrape /metrics of each scheduler. With several clusters,
# add the label that tells them apart to each aggregation. A cluster that is only full, or
# at a limit that somebody has set, is healthy, and raises none of these.
groups:
  - name: bobbin
    rules:
      - alert: BobbinHasNoLeader
        expr: absent(bobbin_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No scheduler leads. Containers run on, but new ones wait.
      - alert: BobbinLacksAComponent
        expr: bobbin_healthy{component!="history"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The scheduler cannot use {{ $labels.component }}. See `bobbin status`."
      - alert: BobbinKeepsNoHistory
        expr: bobbin_healthy{component="history"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The scheduler cannot write its history, so accounting is being lost. See `bobbin status`.
      - alert: BobbinWaitIsStuck
        # The reasons that are left out are those of a cluster which has all that it may.
        expr: >-
          sum by (kind, reason) (bobbin_waiting{stuck="true",
          reason!~"no-node|host-taken|static-host|spread|node-max|pod-limit|cluster-max|quota|autoscale-max|parallel-apps|queue-max|user-limit|refused|paused"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of the kind {{ $labels.kind }} wait as {{ $labels.reason }}. See `bobbin why`."
      - alert: BobbinDemandIsUnmet
        expr: sum(bobbin_queue_waiting_applications{party="bobbin"}) > 0 and sum(bobbin_queue_memory_bytes{kind="used"}) == 0 unless on () bobbin_paused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Applications wait for Bobbin, and nothing runs at all. See `bobbin why`.
      - alert: BobbinNodeCannotStart
        # While containers wait, autoscaling keeps a node pending for the next room that comes free.
        expr: sum(bobbin_nodes{state="pending"}) > 0 unless on () (bobbin_waiting{kind=~"containers|estimate"} or bobbin_waiting{reason=~"mesos-full|cluster-full|outranked|quota|paused"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes find no machine. See `bobbin why nodes`."
      - alert: BobbinTasksKeepFailing
        expr: bobbin_consecutive_failures >= 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A node or a service has failed {{ $value }} times in a row. See `bobbin events`.
      - alert: BobbinServiceIsDown
        expr: bobbin_service_instances{state="running"} == 0 and on (service) sum by (service) (bobbin_service_instances) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No instance of {{ $labels.service }} runs. See `bobbin why`."
      - alert: BobbinEstimatorFails
        expr: bobbin_estimator_healthy == 0 or increase(bobbin_estimator_restarts_total[15m]) > 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The estimator {{ $labels.source }} fails. See `bobbin estimates list`."
      - alert: BobbinRolloutFailed
        expr: bobbin_rollout{state="failed"} == 1
        labels: {severity: warning}
        annotations:
          summary: The last rolling restart has stopped at a failure.
      - alert: BobbinIsStillPaused
        expr: bobbin_paused == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: Nothing new is launched or leased until `bobbin resume`.
