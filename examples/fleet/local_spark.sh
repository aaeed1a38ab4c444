#!/usr/bin/env bash
# Starts a Spark master and two workers on the loopback address, runs the fleet queries on them, and
# stops them. Where pyspark is missing, micromamba installs it in ~/.cache/kymo/spark.
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
    echo "Usage: $0 DATASET" >&2
    exit 2
fi

if ! python3 -c 'import pyspark' 2>/dev/null; then
    tools=${XDG_CACHE_HOME:-$HOME/.cache}/kymo/spark
    if [ ! -x "$tools/bin/spark-class" ]; then
        packages=(pyspark)
        command -v java >/dev/null || packages+=(openjdk=17)
        if ! command -v micromamba >/dev/null; then
            echo "$0: install pyspark and Java 17, or else micromamba, which will get them" >&2
            exit 1
        fi
        echo "Installing ${packages[*]} in $tools" >&2
        micromamba create -y -q -p "$tools" -c conda-forge --override-channels "${packages[@]}" >&2
    fi
    PATH=$tools/bin:$PATH
fi

SPARK_HOME=$(python3 -c 'import pyspark; print(pyspark.__path__[0])')
work=$(mktemp -d)
daemons=()
stop() {
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap stop EXIT

export SPARK_HOME SPARK_CONF_DIR=$work SPARK_LOCAL_DIRS=$work SPARK_LOCAL_IP=127.0.0.1
export SPARK_DAEMON_MEMORY=256m MALLOC_ARENA_MAX=2
# The secret keeps this machine's other users from running code as you.
cat >"$work/spark-defaults.conf" <<CONF
spark.authenticate true
spark.authenticate.secret $(python3 -c 'import secrets; print(secrets.token_hex())')
spark.master.rest.enabled false
spark.ui.enabled false
spark.ui.killEnabled false
spark.ui.showConsoleProgress false
spark.driver.host 127.0.0.1
spark.driver.memory 768m
spark.executor.memory 768m
spark.sql.shuffle.partitions 4
spark.sql.sources.parallelPartitionDiscovery.parallelism 4
spark.sql.warehouse.dir $work/warehouse
CONF

# start NAME CLASS ARGUMENT...: every port is chosen by the kernel.
start() {
    "$SPARK_HOME/bin/spark-class" "org.apache.spark.deploy.$2" --host 127.0.0.1 --port 0 \
        --webui-port 0 "${@:3}" >"$work/$1.log" 2>&1 &
    daemons+=($!)
}

# await NAME PATTERN: prints the match, once the daemon has logged it.
await() {
    for _ in $(seq 600); do
        ! grep -o -m 1 "$2" "$work/$1.log" || return 0
        kill -0 "${daemons[@]}" 2>/dev/null || break
        sleep 0.2
    done
    echo "$0: Spark's $1 did not start:" >&2
    tail "$work/$1.log" >&2
    return 1
}

start master master.Master
master=$(await master 'spark://127\.0\.0\.1:[0-9]*')
for worker in worker1 worker2; do
    start "$worker" worker.Worker --cores 1 --memory 768m --work-dir "$work/$worker" "$master"
done
for worker in worker1 worker2; do
    await "$worker" 'Successfully registered' >/dev/null
done
echo "Spark is at $master, with two workers"
python3 "$(dirname "$0")/query.py" "$1" --master "$master"
for worker in worker1 worker2; do
    echo "$worker ran $(cat "$work/$worker"/*/*/stderr | grep -c 'Finished task') tasks"
done
