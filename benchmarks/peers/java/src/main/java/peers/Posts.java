package peers;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses posts and finds their keywords, as paper.py does. */
public final class Posts implements Serializable {
    static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern LINK = Pattern.compile("https?://\\S+");
    private static final Pattern WORD = Pattern.compile("[#@]?[\\p{L}\\p{N}_]+(?:['.-][\\p{L}\\p{N}_]+)*");

    public static final class Post {
        public long millis;
        public String text;
    }

    private final Set<String> stopwords = new HashSet<>();

    Posts(String stopwordsFile) throws IOException {
        JSON.readTree(new File(stopwordsFile)).get("en").forEach(word -> stopwords.add(word.asText()));
    }

    static Post parse(byte[] record) {
        try {
            JsonNode json = JSON.readTree(record);
            Post post = new Post();
            post.millis = Instant.parse(json.get("created_at").asText()).toEpochMilli();
            post.text = json.get("text").asText();
            return post;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    List<String> keywords(Post post) {
        List<String> found = new ArrayList<>();
        Matcher words = WORD.matcher(LINK.matcher(post.text).replaceAll(" ").toLowerCase(Locale.ROOT));
        String last = null;
        String lastPair = null;
        while (words.find()) {
            String word = words.group();
            if (stopwords.contains(word)) {
                continue;
            }
            found.add(word);
            if (lastPair != null) {
                found.add(lastPair + " " + word);
            }
            if (last != null) {
                lastPair = last + " " + word;
                found.add(lastPair);
            }
            last = word;
        }
        return found;
    }
}
