/* Sorts, hashes and allocates on one thread, for some seconds. */
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Random;

public class Indexer {
    static int index(Random random) {
        var words = new ArrayList<String>();
        for (int i = 0; i < 20_000; i++) words.add(Integer.toString(random.nextInt(50_000), 36));
        words.sort(null);
        var counts = new HashMap<String, Integer>();
        for (String word : words) counts.merge(word, 1, Integer::sum);
        return counts.size();
    }

    public static void main(String[] arguments) {
        var random = new Random(1);
        long sum = 0;
        for (int round = 0; round < 800; round++) sum += index(random);
        System.out.println(sum);
    }
}
