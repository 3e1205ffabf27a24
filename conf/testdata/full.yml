mesosMaster: 127.0.0.1:5050
frameworkRole: yarn
checkpoint: true
hadoopConfDir: /etc/hadoop/conf
yarnEnvironment:
  YARN_HOME: /opt/hadoop
nodemanager:
  cpus: 0.5
  jvmMaxMemoryMB: 1024
containerInfo:
  type: DOCKER
  dockerInfo:
    image: example/hadoop:3.5.0
    forcePullImage: true
    parameters:
      - key: ulimit
        value: nofile=65536
  volumes:
    - hostPath: /srv/data
      containerPath: /data
      mode: RW
executors:
  Next:
    archives:
      - hdfs://namenode:8020/dist/hadoop-3.5.0.tar.gz
    constraints:
      - rack LIKE r[12]
    yarnEnvironment:
      YARN_HOME: hadoop-3.5.0
profiles:
  zero:
    cpu: 0
    mem: 0
  Spot:
    cpu: 2
    mem: 4096
    executor: Next
    priority: -1
    label: spot
    revocable: true
autoscale:
  profile: zero
  max: 10
  idleTimeout: 10m
estimators:
  nightly:
    schedule:
      - cron: "30 1 * * MON-FRI"
        for: 2h
        containers: 20
        mem: 2048
  forecast:
    command: [/usr/bin/forecast, --days, "1"]
services:
  jobhistory:
    command: $YARN_HOME/bin/mapred historyserver
    cpus: 0.5
    maxInstances: 1
    ports:
      mapreduce.jobhistory.address: 10020
      mapreduce.jobhistory.webapp.address: 0
    healthCheck:
      path: /ws/v1/history/info
      failures: 5
