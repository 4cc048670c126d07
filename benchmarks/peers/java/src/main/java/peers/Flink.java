package peers;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.ProcessAllWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import peers.Posts.Post;

/** DataStream API, parallelism 2, heap state, no checkpoints. Arguments: BROKERS IN OUT STOPWORDS SECONDS. */
public final class Flink {
    public static void main(String[] args) throws Exception {
        Posts posts = new Posts(args[3]);
        var windows = TumblingEventTimeWindows.of(Duration.ofSeconds(Long.parseLong(args[4])));
        // Above 1, the ranking is no longer the paper's, but its single task cannot be what holds Flink back.
        long least = Long.getLong("least", 1);
        var source = KafkaSource.<Post>builder()
                .setBootstrapServers(args[0])
                .setTopics(args[1])
                .setProperty("isolation.level", "read_committed")
                .setStartingOffsets(OffsetsInitializer.earliest())
                .setValueOnlyDeserializer(new Parse())
                .build();
        var sink = KafkaSink.<String>builder()
                .setBootstrapServers(args[0])
                .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
                        .setTopic(args[2])
                        .setValueSerializationSchema(new SimpleStringSchema())
                        .build())
                .build();
        var env = StreamExecutionEnvironment.createLocalEnvironment(2);
        env.getConfig().enableObjectReuse();
        var inOrder = WatermarkStrategy.<Post>forMonotonousTimestamps().withTimestampAssigner((post, t) -> post.millis);
        env.fromSource(source, inOrder, "posts")
                .flatMap((Post post, Collector<Tuple2<String, Long>> out) ->
                        posts.keywords(post).forEach(keyword -> out.collect(Tuple2.of(keyword, 1L))))
                .returns(Types.TUPLE(Types.STRING, Types.LONG))
                .keyBy(count -> count.f0, Types.STRING)
                .window(windows)
                .reduce((a, b) -> Tuple2.of(a.f0, a.f1 + b.f1))
                .filter(count -> count.f1 >= least)
                .windowAll(windows)
                .process(new Rank())
                .sinkTo(sink)
                .setParallelism(1);
        env.execute();
    }

    static final class Parse extends AbstractDeserializationSchema<Post> {
        @Override
        public Post deserialize(byte[] record) {
            return Posts.parse(record);
        }
    }

    static final class Rank extends ProcessAllWindowFunction<Tuple2<String, Long>, String, TimeWindow> {
        private final Ranker ranker = new Ranker();

        @Override
        public void process(Context context, Iterable<Tuple2<String, Long>> totals, Collector<String> out) {
            Map<String, Long> counts = new HashMap<>();
            long size = 0;
            for (var total : totals) {
                counts.put(total.f0, total.f1);
                size += total.f1;
            }
            out.collect(ranker.rank(context.window().getStart(), counts, size));
        }
    }
}
