import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** java Cases SECONDS CASE...: burns CPU in each case for that long. It runs on Java 8 and later. */
public final class Cases {
    private static long end;
    static volatile int sink;

    private Cases() {}

    static boolean goesOn() {
        return System.nanoTime() < end;
    }

    static int inner(int seed) {
        for (long i = 0; i < 200_000; i++) {
            seed = seed * 31 + (seed >>> 7); // the hot line
        }
        return seed;
    }

    static int middle(int seed) {
        return inner(seed) + 1;
    }

    static int outer(int seed) {
        return middle(seed) + 1;
    }

    static void chain() {
        while (goesOn()) {
            sink = outer(sink);
        }
    }

    /** Each of these calls its own step and no other. Most of their time is spent on the calls. */
    static final class Apple implements IntUnaryOperator {
        static int step(int x) {
            return x + 1;
        }

        @Override
        public int applyAsInt(int x) {
            return step(x) + 1;
        }
    }

    static final class Pear implements IntUnaryOperator {
        static int step(int x) {
            return x * 3;
        }

        @Override
        public int applyAsInt(int x) {
            return step(x) ^ 5;
        }
    }

    static final class Plum implements IntUnaryOperator {
        private static final int[] FROM = new int[64];
        private static final int[] TO = new int[64];

        static int step(int x) {
            System.arraycopy(FROM, 0, TO, 0, 32 + (x & 31));
            return x + TO[3];
        }

        @Override
        public int applyAsInt(int x) {
            return step(x) - 1;
        }
    }

    static int visit(IntUnaryOperator[] fruits, int x) {
        for (int i = 0; i < 30_000; i++) {
            x = fruits[i % fruits.length].applyAsInt(x);
        }
        return x;
    }

    static void calls() {
        IntUnaryOperator[] fruits = {new Apple(), new Pear(), new Plum()};
        while (goesOn()) {
            sink = visit(fruits, sink);
        }
    }

    static void fail(int x) {
        throw new IllegalStateException(Integer.toString(x));
    }

    static void attempt(int x) {
        fail(x);
    }

    static void exceptions() {
        while (goesOn()) {
            try {
                attempt(sink);
            } catch (IllegalStateException expected) {
                sink++;
            }
        }
    }

    static int größe𝒳(int seed) {
        return inner(seed);
    }

    static void generated() throws Throwable {
        MethodHandle handle =
                MethodHandles.lookup()
                        .findStatic(Cases.class, "größe𝒳", MethodType.methodType(int.class, int.class));
        IntUnaryOperator proxy =
                (IntUnaryOperator)
                        Proxy.newProxyInstance(
                                Cases.class.getClassLoader(),
                                new Class<?>[] {IntUnaryOperator.class},
                                (self, method, arguments) -> (int) handle.invokeExact((int) arguments[0]));
        while (goesOn()) {
            sink = proxy.applyAsInt(sink);
        }
    }

    /** These are in natives.c. The first calls outer(). */
    static native int callBack(int seed);

    static native int spinNatively(int seed);

    static native void vandalize(double seconds);

    static void jni() {
        System.loadLibrary("natives");
        while (goesOn()) {
            sink = callBack(sink) + spinNatively(sink);
        }
    }

    static int descend(int depth) {
        return depth == 0 ? rest() : descend(depth - 1) + 1;
    }

    /** After each yield, the JVM brings back only the innermost frames. */
    static int rest() {
        while (goesOn()) {
            Thread.yield();
            sink = outer(sink);
        }
        return 0;
    }

    static void onVirtualThread(Runnable task) throws Exception {
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task))
                .join();
    }

    /** It is loaded again and again, each time with other digits in its names. */
    public static final class Guest000000 implements IntUnaryOperator {
        private static Object kind = "";

        static int third000000(int x) {
            for (long i = 0; i < 40; i++) {
                x = x * 31 + kind.hashCode();
            }
            return x;
        }

        static int second000000(int x) {
            return third000000(x) + new int[x & 7].length;
        }

        @Override
        public int applyAsInt(int round) {
            // Another class at a call that has seen only one throws its compiled code away.
            if (round % 20_000 == 19_999) {
                kind = round % 3 == 0 ? (Object) 1L : round % 3 == 1 ? (Object) 2 : (Object) 'c';
            }
            return second000000(round);
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static String readTemplate() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Cases.class.getResourceAsStream("Cases$Guest000000.class")) {
            for (int next = in.read(); next >= 0; next = in.read()) {
                bytes.write(next);
            }
        }
        return bytes.toString("ISO-8859-1");
    }

    static void host(IntUnaryOperator guest, int rounds) {
        for (int round = 0; round < rounds && (round % 1000 != 0 || goesOn()); round++) {
            sink += guest.applyAsInt(round);
        }
    }

    /** Each class runs on a thread of its own name, which tells the right frames from wrong ones. */
    static void churn() throws Exception {
        String template = readTemplate();
        for (int number = 1; goesOn(); number++) {
            String digits = String.format("%06d", number);
            byte[] bytes = template.replace("000000", digits).getBytes(StandardCharsets.ISO_8859_1);
            IntUnaryOperator guest =
                    (IntUnaryOperator) new Loader().define(bytes).getConstructor().newInstance();
            int rounds = 1000 << number % 9;
            Thread thread = new Thread(() -> host(guest, rounds), "guest" + digits);
            thread.start();
            thread.join();
            if (number % 8 == 0) {
                System.gc();
            }
        }
    }

    static void run(String name, double seconds) throws Throwable {
        switch (name) {
            case "chain":
                chain();
                break;
            case "calls":
                calls();
                break;
            case "exceptions":
                exceptions();
                break;
            case "generated":
                generated();
                break;
            case "jni":
                jni();
                break;
            case "virtual":
                onVirtualThread(Cases::chain);
                break;
            case "resumed":
                onVirtualThread(() -> descend(200));
                break;
            case "churn":
                churn();
                break;
            case "vandal":
                System.loadLibrary("natives");
                vandalize(seconds);
                break;
            default:
                throw new IllegalArgumentException(name);
        }
    }

    public static void main(String[] arguments) throws Throwable {
        double seconds = Double.parseDouble(arguments[0]);
        // Tests leave out the samples from before this time, and from after the next.
        System.out.println(System.currentTimeMillis());
        for (String name : Arrays.copyOfRange(arguments, 1, arguments.length)) {
            end = System.nanoTime() + (long) (seconds * 1e9);
            run(name, seconds);
        }
        System.out.println(System.currentTimeMillis());
        // A recorder on a slow machine is still reading names.
        Thread.sleep(Long.parseLong(System.getenv().getOrDefault("LINGER_MS", "0")));
    }
}
