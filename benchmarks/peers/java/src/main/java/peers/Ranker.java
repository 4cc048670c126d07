package peers;

import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;

/** The paper's ranking, as in paper.py. Takes each window's counts in turn, and gives its message. */
final class Ranker implements Serializable {
    private record Rise(double rise, String keyword) {}

    private final Map<String, Long> expiry = new HashMap<>();
    private Map<String, Long> before = new HashMap<>();
    private double sizeBefore = 1;
    private long window;

    String rank(long startMillis, Map<String, Long> counts, double size) {
        window++;
        Comparator<Rise> weakestFirst =
                Comparator.comparingDouble(Rise::rise).thenComparing(Rise::keyword, Comparator.reverseOrder());
        PriorityQueue<Rise> top = new PriorityQueue<>(weakestFirst);
        counts.forEach((keyword, count) -> {
            Long last = expiry.get(keyword);
            expiry.put(keyword, (last == null ? window - 1 : last) + count);
            if (last == null) {
                return;
            }
            long previous = before.getOrDefault(keyword, 0L);
            double rise = count / size - previous / sizeBefore;
            if (count >= previous && rise > 0 && top.add(new Rise(rise, keyword)) && top.size() > 10) {
                top.poll();
            }
        });
        expiry.values().removeIf(last -> last < window);
        before = counts;
        sizeBefore = size;
        var keywords = top.stream().sorted(weakestFirst.reversed()).map(Rise::keyword).toList();
        return Posts.JSON.valueToTree(Map.of("start", startMillis / 1000, "top", keywords)).toString();
    }
}
