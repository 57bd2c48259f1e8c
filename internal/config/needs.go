package config

import (
	"regexp"
	"strings"
)

var (
	timePlaceholder  = regexp.MustCompile(`(?i)\{\s*time\s*:`)
	topicPlaceholder = regexp.MustCompile(`(?i)\{\s*(field\s*:\s*\$)?topic\s*\}`)
)

// checkNeeds refuses a key that would be ignored: whoever set it expects something that will not happen.
func (l *loader) checkNeeds() {
	mechanism := l.Kafka.SASL.Mechanism
	usesTime := timePlaceholder.MatchString(l.Route.Bucket)
	for _, need := range []struct {
		keys string
		met  bool
		what string
	}{
		{"kafka.sasl.username kafka.sasl.password kafka.sasl.password_file", mechanism != "" && mechanism != "gssapi",
			`kafka.sasl.mechanism = "plain", "scram-sha-256" or "scram-sha-512"`},
		{"kafka.sasl.service_name", mechanism == "gssapi", `kafka.sasl.mechanism = "gssapi"`},
		{"input.separator input.quote input.columns", l.Route.Input.Format == "delimited", `input.format = "delimited"`},
		{"input.schema_registry", l.Route.Input.Format == "avro", `input.format = "avro"`},
		{"input.schema_registry_ca_file", strings.HasPrefix(strings.ToLower(l.registry.URL), "https:"), "an https URL in input.schema_registry"},
		{"time.from time.field time.round", usesTime, "{time:PATTERN} in output.bucket"},
		{"time.format", l.Route.Time.Field != "" || l.isParquet(), `time.field or output.format = "parquet"`},
		{"output.newlines", !l.isParquet(), `output.format = "text"`},
		{"output.schema output.extra_fields output.timestamps", l.isParquet(), `output.format = "parquet"`},
		{"done.delay done.idle", l.Done.Marker != "" || l.register == "done", `done.marker or hive.register = "done"`},
		{"hive.register hive.principal", len(l.Hive.Metastores) > 0, "hive.metastore"},
	} {
		for key := range strings.FieldsSeq(need.keys) {
			if l.changed[key] && !need.met {
				l.refuse(key, "it has no effect without "+need.what, "add that, or remove this key")
			}
		}
	}
}

func (l *loader) isParquet() bool { return l.FormatOptions.Format == "parquet" }
