"""usage: shuffle.py [PROPERTY=VALUE...]

Shuffles about 1 GB in 200,000 blocks, and checks that every row arrives. No task may fail.
"""

import sys

from pyspark import SparkConf
from pyspark.sql import SparkSession, functions

ROWS = 25_000_000

conf = SparkConf().setAll(arg.split("=", 1) for arg in sys.argv[1:]).setMaster("yarn")
conf.set("spark.task.maxFailures", "1").set("spark.stage.maxConsecutiveAttempts", "1")
conf.set("spark.sql.adaptive.enabled", "false").set("spark.shuffle.compress", "false")
with SparkSession.builder.config(conf=conf).getOrCreate() as spark:
    rows = spark.range(ROWS, numPartitions=400).selectExpr("id", "id * 2 as twice", "id * 3 as thrice")
    total = rows.repartition(500, "id").select(functions.sum(functions.expr("id + twice + thrice"))).first()[0]
    assert total == 6 * ROWS * (ROWS - 1) // 2
