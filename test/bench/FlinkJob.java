import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.Encoder;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.formats.avro.typeutils.GenericRecordAvroTypeInfo;
import org.apache.flink.formats.parquet.ParquetBuilder;
import org.apache.flink.formats.parquet.ParquetWriterFactory;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.BucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.SimpleVersionedStringSerializer;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.DefaultRollingPolicy;
import org.apache.parquet.avro.AvroParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * The benchmark's three jobs on Flink's FileSink, tuned as a careful user would: values stay bytes,
 * objects are reused, JSON is streamed only as far as needed, and the last bucket is cached.
 *
 * <p>Arguments: raw, json or parquet; the broker; the topic; the output's URL.
 */
public final class FlinkJob {
  private static final JsonFactory JSON = new JsonFactory();
  private static final DateTimeFormatter EVENT_TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss");
  private static final DateTimeFormatter BUCKET = DateTimeFormatter.ofPattern("yyyy-MM-dd--HH");
  private static final Schema EVENT = SchemaBuilder.record("event").fields()
      .optionalLong("id").optionalLong("user_id").optionalString("session").optionalString("event")
      .optionalString("url").optionalString("city").optionalString("event_time").optionalString("agent")
      .optionalDouble("price").optionalBoolean("member").endRecord();
  private static final int TIME_COLUMN = EVENT.getField("event_time").pos();

  private FlinkJob() {}

  public static void main(String[] args) throws Exception {
    Path output = new Path(args[3]);
    StreamExecutionEnvironment flink = environment(output);
    DataStream<byte[]> values = flink.fromSource(source(args[1], args[2]), WatermarkStrategy.noWatermarks(), "kafka");
    switch (args[0]) {
      case "raw" -> values.sinkTo(textSink(output, new ByKafkaTimestamp()));
      case "json" -> values.sinkTo(textSink(output, new ByJsonField()));
      case "parquet" -> values.map(FlinkJob::parse, new GenericRecordAvroTypeInfo(EVENT)).sinkTo(parquetSink(output));
      default -> throw new IllegalArgumentException("no such job: " + args[0]);
    }
    flink.execute();
  }

  private static StreamExecutionEnvironment environment(Path output) {
    Configuration settings = new Configuration();
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
      settings.setString(key, "127.0.0.1");
    }
    settings.setString("execution.checkpointing.dir", output + "/.checkpoints");
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(2, settings);
    flink.enableCheckpointing(Duration.ofSeconds(10).toMillis());
    flink.getConfig().enableObjectReuse();
    return flink;
  }

  private static KafkaSource<byte[]> source(String broker, String topic) {
    return KafkaSource.<byte[]>builder()
        .setBootstrapServers(broker)
        .setTopics(topic)
        .setProperty("max.poll.records", "5000")
        .setStartingOffsets(OffsetsInitializer.earliest())
        .setBounded(OffsetsInitializer.latest())
        .setValueOnlyDeserializer(new Bytes())
        .build();
  }

  private static FileSink<byte[]> textSink(Path output, Buckets<byte[]> buckets) {
    Encoder<byte[]> line = (value, stream) -> {
      stream.write(value);
      stream.write('\n');
    };
    DefaultRollingPolicy<byte[], String> rolling = DefaultRollingPolicy.builder()
        .withMaxPartSize(MemorySize.ofMebiBytes(128)).withRolloverInterval(Duration.ofMinutes(15)).build();
    return FileSink.forRowFormat(output, line).withBucketAssigner(buckets).withRollingPolicy(rolling).build();
  }

  private static FileSink<GenericRecord> parquetSink(Path output) {
    ParquetBuilder<GenericRecord> writer = file -> AvroParquetWriter.<GenericRecord>builder(file)
        .withSchema(EVENT).withDataModel(GenericData.get()).withCompressionCodec(CompressionCodecName.SNAPPY).build();
    return FileSink.forBulkFormat(output, new ParquetWriterFactory<>(writer)).withBucketAssigner(new ByColumn()).build();
  }

  private static GenericRecord parse(byte[] value) throws IOException {
    GenericRecord row = new GenericData.Record(EVENT);
    try (JsonParser parser = JSON.createParser(value)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        switch (parser.nextToken()) {
          case VALUE_NUMBER_INT -> row.put(name, parser.getLongValue());
          case VALUE_NUMBER_FLOAT -> row.put(name, parser.getDoubleValue());
          case VALUE_TRUE, VALUE_FALSE -> row.put(name, parser.getBooleanValue());
          default -> row.put(name, parser.getText());
        }
      }
    }
    return row;
  }

  private static final class Bytes extends AbstractDeserializationSchema<byte[]> {
    private static final long serialVersionUID = 1;

    @Override
    public byte[] deserialize(byte[] value) {
      return value;
    }
  }

  private abstract static class Buckets<T> implements BucketAssigner<T, String> {
    private static final long serialVersionUID = 1;
    private String lastTime;
    private String lastBucket;

    final String bucketOf(String eventTime) {
      if (!eventTime.equals(lastTime)) {
        lastTime = eventTime;
        lastBucket = LocalDateTime.parse(eventTime, EVENT_TIME).format(BUCKET);
      }
      return lastBucket;
    }

    @Override
    public final SimpleVersionedSerializer<String> getSerializer() {
      return SimpleVersionedStringSerializer.INSTANCE;
    }
  }

  private static final class ByKafkaTimestamp extends Buckets<byte[]> {
    private static final long serialVersionUID = 1;
    private static final long HOUR = Duration.ofHours(1).toMillis();
    private long hour = -1;
    private String bucket;

    @Override
    public String getBucketId(byte[] value, Context context) {
      long timestamp = context.timestamp();
      if (timestamp / HOUR != hour) {
        hour = timestamp / HOUR;
        bucket = Instant.ofEpochMilli(timestamp).atOffset(ZoneOffset.ofHours(8)).format(BUCKET);
      }
      return bucket;
    }
  }

  private static final class ByJsonField extends Buckets<byte[]> {
    private static final long serialVersionUID = 1;

    @Override
    public String getBucketId(byte[] value, Context context) {
      try (JsonParser parser = JSON.createParser(value)) {
        parser.nextToken();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          parser.nextToken();
          if (name.equals("event_time")) {
            return bucketOf(parser.getText());
          }
          parser.skipChildren();
        }
        throw new IOException("a record has no event_time");
      } catch (IOException cause) {
        throw new UncheckedIOException(cause);
      }
    }
  }

  private static final class ByColumn extends Buckets<GenericRecord> {
    private static final long serialVersionUID = 1;

    @Override
    public String getBucketId(GenericRecord row, Context context) {
      return bucketOf((String) row.get(TIME_COLUMN));
    }
  }
}
