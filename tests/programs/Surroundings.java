/* Uses a JVM's threads, signals and collector, and prints what it was started with.
 * Build: javac -d . Surroundings.java     Run: java Surroundings
 * Answer: whatever it prints unprofiled. */
import java.util.TreeMap;
import java.util.stream.IntStream;

public class Surroundings {
    static int descend() {
        return descend() + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(new TreeMap<>(System.getenv()));
        System.out.println(IntStream.range(0, 200000).parallel().mapToObj(Integer::toString).distinct().count());
        try {
            descend();
        } catch (StackOverflowError error) {
            System.out.println("the stack overflowed");
        }
        System.gc();
        System.out.println(new ProcessBuilder("env").inheritIO().start().waitFor());
    }
}
