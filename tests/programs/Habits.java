/* What Java programs do besides computing, one habit for each argument.
 * Build: javac -d . Habits.java     Run: java Habits HABIT
 * Answer: see each method. */
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Random;
import java.util.zip.Deflater;

public class Habits {
    static class Ledger {}

    static final Ledger ledger = new Ledger();
    static volatile long sink;

    static long mix(long x) { return (x ^ (x >>> 29)) * 0x5851f42d4c957f2dL + 1; }

    static void spin() {
        for (long end = System.nanoTime() + 300_000_000; System.nanoTime() < end; ) {
            long x = sink;
            for (int i = 0; i < 100_000; i++) x = mix(x);
            sink = x;
        }
    }

    /* A thread with a long name spends its time in mix, which is inlined into spin. */
    static void inlined() throws Exception {
        Thread thread = new Thread(() -> spin(), "a name far longer than the kernel's \uD83D\uDE00");
        thread.start();
        thread.join();
    }

    /* Most of the time is in zlib's deflate, under Deflater.deflate. */
    static void compress() {
        byte[] data = new byte[1 << 20];
        new Random(1).nextBytes(data);
        for (int i = 0; i < 10; i++) {
            Deflater deflater = new Deflater();
            deflater.setInput(data);
            deflater.finish();
            while (!deflater.finished()) deflater.deflate(new byte[1 << 16]);
        }
    }

    static void nap(int ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void post() { synchronized (ledger) { sink++; } }

    /* post waits once for the Ledger, for the 200 ms of a nap. */
    static void contend() throws Exception {
        Thread waiter = new Thread(Habits::post);
        synchronized (ledger) {
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.yield();
            nap(200);
        }
        waiter.join();
    }

    /* The main thread waits 200 ms for a byte. */
    static void receive() throws Exception {
        InetAddress here = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, here);
             Socket sender = new Socket(here, server.getLocalPort());
             Socket receiver = server.accept()) {
            new Thread(() -> {
                nap(200);
                try {
                    sender.getOutputStream().write(1);
                } catch (java.io.IOException e) {
                    throw new IllegalStateException(e);
                }
            }).start();
            receiver.getInputStream().read();
        }
    }

    static int descend(int depth) { return descend(depth + 1) + 1; }

    /* Every stack overflow is caught. */
    static void overflow() {
        for (long end = System.nanoTime() + 200_000_000; System.nanoTime() < end; ) {
            try {
                descend(0);
            } catch (StackOverflowError e) {
                sink++;
            }
        }
    }

    public static void main(String[] habits) throws Exception {
        for (String habit : habits) {
            switch (habit) {
                case "inlined": inlined(); break;
                case "compress": compress(); break;
                case "contend": contend(); break;
                case "receive": receive(); break;
                default: overflow();
            }
        }
        System.out.println(System.getenv("JAVA_TOOL_OPTIONS") == null ? "ok" : "changed");
    }
}
