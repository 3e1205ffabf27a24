# A starting point for Bobbin. Check it with `bobbin config check FILE`.
# docs/configuration.md describes every key.

mesosMaster: 127.0.0.1:5050        # or a list of all the masters, or zk://z1:2181,z2:2181/mesos
frameworkRole: yarn
frameworkUser: yarn                # runs the NodeManagers, so it must exist on the agents

# On the scheduler's machine.
hadoopConfDir: /etc/hadoop/conf    # its yarn-site.xml says where the ResourceManager is
stateStore: file:///var/lib/bobbin # or hdfs://... or zk://...: see docs/state.md

# On the agents.
yarnEnvironment:
  YARN_HOME: /opt/hadoop
  HADOOP_CONF_DIR: /etc/hadoop/conf

profiles:
  zero: {cpu: 0, mem: 0}           # elastic: holds only what its containers use
  small: {cpu: 2, mem: 2048}       # fixed

# The nodes of the first start. Later, flex through the API: see docs/api.md.
nmInstances:
  zero: 1

# Or let demand add and remove them.
# autoscale: {profile: zero, min: 0, max: 10}

elastic:
  max: {cpu: 64, mem: 131072}      # of all leases together; leave out for no limit
