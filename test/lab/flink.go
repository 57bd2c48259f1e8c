package lab

// FlinkVersion is that of the Flink that bucketsink is measured against.
const FlinkVersion = "2.2.1"

// FlinkJars returns a directory with all that a local Flink job needs to copy Kafka to HDFS as text or Parquet.
func FlinkJars() (string, error) {
	artifacts := []artifact{
		{group: "org.apache.flink", name: "flink-connector-kafka", version: "5.0.0-2.2"},
		{group: "org.apache.hadoop", name: "hadoop-client-api", version: "3.5.0"},
		{group: "org.apache.hadoop", name: "hadoop-client-runtime", version: "3.5.0"},
		{group: "org.apache.parquet", name: "parquet-avro", version: "1.15.2"},
	}
	for _, module := range []string{"streaming-java", "clients", "connector-files", "connector-base", "hadoop-fs", "parquet", "avro"} {
		artifacts = append(artifacts, artifact{group: "org.apache.flink", name: "flink-" + module, version: FlinkVersion})
	}
	return fetchJars("flink", artifacts)
}
