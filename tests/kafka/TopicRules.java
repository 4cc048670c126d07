import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topics as hosted brokers do. The start of a topic's name chooses which further rule holds. */
public class TopicRules implements CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        Map<String, String> config = request.configs();
        String topic = request.topic();
        if (topic.startsWith("__")) return;
        refuseIf(Long.parseLong(config.getOrDefault("max.message.bytes", "0")) > 8 << 20, "messages are too large");
        refuseIf(Long.parseLong(config.getOrDefault("segment.bytes", "52428800")) < 50 << 20, "segments are too small");
        if (topic.startsWith("untunable")) {
            for (String name : config.keySet()) {
                refuseIf(name.startsWith("segment.") || name.equals("min.insync.replicas"), name + " cannot be set");
            }
        }
        refuseIf(topic.startsWith("expiring") && "-1".equals(config.get("retention.ms")), "retention must be limited");
        refuseIf(topic.startsWith("capped") && config.containsKey("retention.bytes"), "retention.bytes cannot be set");
    }

    private static void refuseIf(boolean broken, String rule) {
        if (broken) throw new PolicyViolationException(rule);
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
