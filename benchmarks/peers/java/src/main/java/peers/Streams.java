package peers;

import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;
import peers.Posts.Post;

/**
 * Kafka Streams DSL, two threads, in-memory stores with no changelog. Arguments: BROKERS IN OUT STOPWORDS SECONDS.
 *
 * <p>Each of the two keyword partitions publishes its own top ten, which saves a second shuffle.
 */
public final class Streams {
    /** No keyword is empty, so this key carries the size of the bag, to both partitions. */
    private static final String SIZE = "";

    public static void main(String[] args) throws Exception {
        Posts posts = new Posts(args[3]);
        Duration size = Duration.ofSeconds(Long.parseLong(args[4]));
        var postSerde = Serdes.<Post>serdeFrom((topic, post) -> null, (topic, bytes) -> Posts.parse(bytes));
        var builder = new StreamsBuilder();
        builder.stream(args[1], Consumed.with(Serdes.String(), postSerde)
                        .withTimestampExtractor((record, last) -> ((Post) record.value()).millis))
                .flatMap((key, post) -> {
                    List<KeyValue<String, Long>> counts = new ArrayList<>();
                    posts.keywords(post).forEach(keyword -> counts.add(KeyValue.pair(keyword, 1L)));
                    counts.add(KeyValue.pair(SIZE, (long) counts.size()));
                    return counts;
                })
                .repartition(Repartitioned.with(Serdes.String(), Serdes.Long())
                        .withNumberOfPartitions(2)
                        .withStreamPartitioner((topic, key, count, partitions) ->
                                Optional.of(key.equals(SIZE) ? Set.of(0, 1) : Set.of(key.hashCode() & 1))))
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(size))
                .reduce(Long::sum, Materialized.<String, Long>as(Stores.inMemoryWindowStore("counts", size, size, false))
                        .withLoggingDisabled())
                .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded().withLoggingDisabled()))
                .toStream()
                .process(Rank::new)
                .to(args[2], Produced.with(Serdes.String(), Serdes.String()));

        Properties config = new Properties();
        config.putAll(Map.of(
                "application.id", args[2],
                "bootstrap.servers", args[0],
                "state.dir", new File(new File(args[3]).getParent(), args[2]).getPath(),
                "isolation.level", "read_committed",
                "num.stream.threads", 2,
                "commit.interval.ms", 1000,
                "statestore.cache.max.bytes", 200_000_000,
                "producer.batch.size", 262_144));
        new KafkaStreams(builder.build(), config).start();
    }

    static final class Rank implements Processor<Windowed<String>, Long, String, String> {
        private final Ranker ranker = new Ranker();
        private ProcessorContext<String, String> context;
        private Map<String, Long> counts = new HashMap<>();
        private long start;

        @Override
        public void init(ProcessorContext<String, String> context) {
            this.context = context;
            // A closed window's counts all come at once, so none is half-way here when this runs.
            context.schedule(Duration.ofMillis(100), PunctuationType.WALL_CLOCK_TIME, now -> publish());
        }

        @Override
        public void process(Record<Windowed<String>, Long> total) {
            if (total.key().window().start() != start) {
                publish();
                start = total.key().window().start();
            }
            counts.put(total.key().key(), total.value());
        }

        private void publish() {
            if (!counts.isEmpty()) {
                long size = counts.remove(SIZE);
                context.forward(new Record<>(null, ranker.rank(start, counts, size), System.currentTimeMillis()));
                counts = new HashMap<>();
            }
        }
    }
}
