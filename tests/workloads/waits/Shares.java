import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.concurrent.Semaphore;

/** Shares SECONDS: does what shares.c does. */
public class Shares {
    static final Object mutex = new Object();
    static final Semaphore asked = new Semaphore(0), held = new Semaphore(0);
    static volatile long holdFor, sink;

    static void hold() {
        while (true) {
            asked.acquireUninterruptibly();
            synchronized (mutex) {
                held.release();
                pause(holdFor);
            }
        }
    }

    static void pause(long nanoseconds) {
        try {
            Thread.sleep(nanoseconds / 1_000_000);
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    static void running(long nanoseconds) {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end; )
            for (int i = 0; i < 10_000; i++) sink++;
    }

    static void sleeping(long nanoseconds) {
        pause(nanoseconds);
    }

    static void locking(long nanoseconds) {
        holdFor = nanoseconds;
        asked.release();
        held.acquireUninterruptibly();
        synchronized (mutex) {
            sink++;
        }
    }

    static void syncing(long nanoseconds, RandomAccessFile file) throws IOException {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end; ) {
            file.seek(0);
            file.write(new byte[4096]);
            file.getFD().sync();
        }
    }

    public static void main(String[] arguments) throws IOException {
        String[] names = {"running", "sleeping", "locking", "syncing"};
        double[] shares = {0.2, 0.35, 0.3, 0.15}, spent = new double[4];
        RandomAccessFile file = new RandomAccessFile("synced", "rw");
        Thread holder = new Thread(Shares::hold, "holder");
        holder.setDaemon(true);
        holder.start();
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        while (System.nanoTime() < end) {
            for (int part = 0; part < 4; part++) {
                long start = System.nanoTime();
                long length = (long) (shares[part] * (0.2 + 0.2 * Math.random()) * 1e9);
                if (part == 0) running(length);
                else if (part == 1) sleeping(length);
                else if (part == 2) locking(length);
                else syncing(length, file);
                spent[part] += (System.nanoTime() - start) / 1e9;
            }
        }
        for (int part = 0; part < 4; part++) System.out.println(names[part] + " " + spent[part]);
    }
}
