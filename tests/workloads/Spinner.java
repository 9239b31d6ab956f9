import java.util.HashMap;
import java.util.Map;

/** Burns CPU for some seconds in main, outer and inner, and in a system call below them. */
public final class Spinner {
    private static final Map<Integer, String> NAMES = new HashMap<>();

    private Spinner() {}

    static void inner(int round) {
        for (int i = 0; i < 200; i++) {
            NAMES.put((round * 200 + i) % 50_000, Integer.toHexString(round * i));
        }
    }

    static void outer(long end) {
        for (int round = 0; System.nanoTime() < end; round = (round + 1) % 1_000_000) {
            inner(round);
            Thread.yield();
        }
    }

    public static void main(String[] arguments) {
        outer(System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9));
    }
}
