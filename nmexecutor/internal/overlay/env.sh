# shellcheck shell=bash
# Bobbin puts this file in the place of hadoop-env.sh and of yarn-env.sh. It runs
# the site's script, then takes back whatever would lead the NodeManager astray.

# shellcheck source=/dev/null
if [[ -e ${BASH_SOURCE[0]%/*}/original-${BASH_SOURCE[0]##*/} ]]; then
  . "${BASH_SOURCE[0]%/*}/original-${BASH_SOURCE[0]##*/}"
fi

# A Hadoop command that a container runs comes here too.
[[ -n ${BOBBIN_CONF_DIR:-} ]] || return 0

export HADOOP_CONF_DIR=$BOBBIN_CONF_DIR YARN_CONF_DIR=$BOBBIN_CONF_DIR
export HADOOP_LOG_DIR=$BOBBIN_LOG_DIR HADOOP_PID_DIR=$BOBBIN_LOG_DIR
unset YARN_LOG_DIR YARN_PID_DIR

# The rest is for the later of the two scripts.
[[ ${BASH_SOURCE[0]} == */yarn-env.sh ]] || return 0

# As root, Hadoop would switch to that user with su, and lose this environment.
if [[ ${YARN_NODEMANAGER_USER:-$USER} != "$USER" ]]; then
  echo "The site's YARN_NODEMANAGER_USER is $YARN_NODEMANAGER_USER, but Mesos runs this node as $USER:" \
    "set frameworkUser to $YARN_NODEMANAGER_USER." >&2
  exit 1
fi

# This list may go first in the class path, and may name the site's own folder.
# Without the slash, Hadoop would drop ours from it as a duplicate.
if [[ -n ${HADOOP_CLASSPATH:-} ]]; then
  export HADOOP_CLASSPATH=$BOBBIN_CONF_DIR/:$HADOOP_CLASSPATH
fi

# Where the older name is set, it replaces the newer.
export YARN_NODEMANAGER_OPTS="${HADOOP_NODEMANAGER_OPTS:-${YARN_NODEMANAGER_OPTS:-}} $BOBBIN_JVM_OPTIONS"
unset HADOOP_NODEMANAGER_OPTS
