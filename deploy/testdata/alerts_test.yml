rule_files: [../alerts.yml]
evaluation_interval: 1m
tests:
  - name: a cluster that is full, and at each of its limits, for three hours
    interval: 1m
    input_series:
      - {series: bobbin_leader, values: 1x180}
      - {series: bobbin_paused, values: 0x180}
      - {series: 'bobbin_healthy{component="resourcemanager"}', values: 1x180}
      - {series: 'bobbin_capacity_memory_bytes{kind="demand"}', values: 900x180}
      - {series: 'bobbin_capacity_memory_bytes{kind="used"}', values: 100x180}
      - {series: 'bobbin_queue_memory_bytes{queue="a", kind="used"}', values: 100x180}
      - {series: 'bobbin_queue_waiting_applications{queue="a", party="bobbin"}', values: 7x180}
      - {series: 'bobbin_nodes{profile="zero", state="pending"}', values: 1x180}
      - {series: 'bobbin_waiting{kind="node", reason="host-taken", stuck="true"}', values: 1x180}
      - {series: 'bobbin_waiting{kind="containers", reason="mesos-full", stuck="false"}', values: 50x180}
      - {series: 'bobbin_waiting{kind="containers", reason="no-node", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="node-max", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="pod-limit", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="cluster-max", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="quota", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="autoscale-max", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="parallel-apps", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="queue-max", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="user-limit", stuck="true"}', values: 9x180}
      - {series: 'bobbin_waiting{kind="containers", reason="refused", stuck="true"}', values: 9x180}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[3h])", eval_time: 3h, exp_samples: []}

  - name: a cluster whose other users have all of it
    interval: 1m
    input_series:
      - {series: bobbin_leader, values: 1x180}
      - {series: 'bobbin_queue_memory_bytes{queue="a", kind="used"}', values: 0x180}
      - {series: 'bobbin_queue_waiting_applications{queue="a", party="bobbin"}', values: 0x180}
      - {series: 'bobbin_queue_waiting_applications{queue="a", party="cluster"}', values: 3x180}
      - {series: 'bobbin_nodes{profile="zero", state="pending"}', values: 1x180}
      - {series: 'bobbin_waiting{kind="node", reason="cluster-full", stuck="false"}', values: 1x180}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[3h])", eval_time: 3h, exp_samples: []}

  - name: a cluster with every fault
    interval: 1m
    input_series:
      - {series: bobbin_leader, values: 0x180}
      - {series: bobbin_paused, values: 0x40 1x140}
      - {series: 'bobbin_healthy{component="resourcemanager"}', values: 0x180}
      - {series: 'bobbin_healthy{component="history"}', values: 0x180}
      - {series: 'bobbin_waiting{kind="node", reason="unhealthy", stuck="true"}', values: 1x180}
      - {series: 'bobbin_queue_memory_bytes{queue="a", kind="used"}', values: 0x180}
      - {series: 'bobbin_queue_waiting_applications{queue="a", party="bobbin"}', values: 2x180}
      - {series: 'bobbin_nodes{profile="zero", state="pending"}', values: 1x180}
      - {series: bobbin_consecutive_failures, values: 3x180}
      - {series: 'bobbin_service_instances{service="jobhistory", state="running"}', values: 0x180}
      - {series: 'bobbin_service_instances{service="jobhistory", state="pending"}', values: 1x180}
      - {series: 'bobbin_estimator_healthy{source="nightly"}', values: 0x180}
      - {series: 'bobbin_rollout{state="failed"}', values: 1x180}
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[3h]))
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="BobbinHasNoLeader"}', value: 1}
          - {labels: '{alertname="BobbinLacksAComponent"}', value: 1}
          - {labels: '{alertname="BobbinKeepsNoHistory"}', value: 1}
          - {labels: '{alertname="BobbinWaitIsStuck"}', value: 1}
          - {labels: '{alertname="BobbinDemandIsUnmet"}', value: 1}
          - {labels: '{alertname="BobbinNodeCannotStart"}', value: 1}
          - {labels: '{alertname="BobbinTasksKeepFailing"}', value: 1}
          - {labels: '{alertname="BobbinServiceIsDown"}', value: 1}
          - {labels: '{alertname="BobbinEstimatorFails"}', value: 1}
          - {labels: '{alertname="BobbinRolloutFailed"}', value: 1}
          - {labels: '{alertname="BobbinIsStillPaused"}', value: 1}
