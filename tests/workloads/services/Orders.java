import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Orders PORT: a threaded server. A line is a request, or `mode NAME` for a fault. */
public class Orders {
    static final Object ledger = new Object();
    static final ReentrantLock[] accounts = {new ReentrantLock(), new ReentrantLock()};
    static final Semaphore connections = new Semaphore(1);
    static final ReentrantReadWriteLock prices = new ReentrantReadWriteLock();
    static volatile String mode = "calm";
    static volatile long sink;
    static List<long[]> sessions = new ArrayList<>();

    static void matchOrders() {
        TreeMap<Integer, String> book = new TreeMap<>();
        for (int i = 0; i < 20_000; i++) book.put(i * 7919 % 1000, "order " + i);
        sink += book.size();
    }

    static void postToLedger() throws InterruptedException {
        synchronized (ledger) {
            if (mode.equals("convoy")) Thread.sleep(200);
        }
    }

    static void renderInvoice() {
        String text = "";
        for (int i = 0; i < 9_000; i++) text += "line " + i;
        sink += text.length();
    }

    static void rejectOrder(int depth) {
        if (depth > 0) {
            rejectOrder(depth - 1);
            return;
        }
        for (int i = 0; i < 150; i++) sink += new IllegalStateException().getStackTrace().length;
    }

    static void pollQueue() {
        while (mode.equals("poll")) sink++;
    }

    /** Two transfers in opposite directions wait for each other until the mode changes. */
    static void transferFunds() throws InterruptedException {
        int from = (int) (Math.random() * 2);
        accounts[from].lock();
        try {
            Thread.sleep(100);
            while (mode.equals("deadlock") && !accounts[1 - from].tryLock(1, TimeUnit.SECONDS)) sink++;
        } finally {
            for (ReentrantLock account : accounts) if (account.isHeldByCurrentThread()) account.unlock();
        }
    }

    static void notifyCustomers() throws InterruptedException {
        for (int i = 0; i < 60; i++) {
            Thread mailer = new Thread(() -> sink++, "mailer");
            mailer.start();
            mailer.join();
        }
    }

    static void matchProductCodes() {
        for (int i = 0; i < 8_000; i++) if (("AB-" + i).matches("[A-Z]{2}-([0-9]+)(-[a-z]+)?")) sink++;
    }

    static void signOrder() {
        sink += BigInteger.probablePrime(512, new Random()).bitCount();
    }

    static void findDuplicates() {
        List<String> seen = new ArrayList<>();
        for (int i = 0; i < 2_000; i++) if (!seen.contains("order " + i)) seen.add("order " + i);
        sink += seen.size();
    }

    static void checkCredit() throws IOException {
        int port = Integer.parseInt(System.getenv("BANK"));
        try (Socket bank = new Socket(InetAddress.getLoopbackAddress(), port)) {
            bank.getOutputStream().write('\n');
            sink += bank.getInputStream().read();
        }
    }

    static void borrowConnection() throws InterruptedException {
        connections.acquire();
        Thread.sleep(200);
        connections.release();
    }

    static void traceThreads() {
        for (int i = 0; i < 60; i++) sink += Thread.getAllStackTraces().size();
    }

    static void formatReceipt() {
        for (int i = 0; i < 6_000; i++) sink += String.format("%5d %8.2f", i, i / 7.0).length();
    }

    static void checkPassword() throws GeneralSecurityException {
        PBEKeySpec password = new PBEKeySpec("password".toCharArray(), new byte[8], 20_000, 256);
        sink += SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(password).hashCode();
    }

    static void reloadPrices() {
        prices.writeLock().lock();
        while (mode.equals("prices")) LockSupport.parkNanos(50_000_000);
        prices.writeLock().unlock();
    }

    static void readPrices() {
        prices.readLock().lock();
        prices.readLock().unlock();
    }

    static void awaitCourier() throws InterruptedException {
        Object notice = new Object();
        synchronized (notice) {
            notice.wait(600);
        }
    }

    static void saveReceipt() throws IOException {
        try (FileOutputStream file = new FileOutputStream("receipt-" + Thread.currentThread().getId())) {
            for (int i = 0; i < 50; i++) {
                file.write(new byte[100]);
                file.getFD().sync();
            }
        }
    }

    static void awaitTurn() {
        for (long until = System.nanoTime() + 30_000_000; System.nanoTime() < until; ) Thread.yield();
    }

    static void printLabels() throws IOException, InterruptedException {
        for (int i = 0; i < 5; i++) sink += new ProcessBuilder("true").start().waitFor();
    }

    static int walkCategories(int depth) {
        return walkCategories(depth + 1) + 1;
    }

    static void findCategory() {
        for (int i = 0; i < 8; i++) {
            try {
                sink += walkCategories(0);
            } catch (StackOverflowError error) {
                sink++;
            }
        }
    }

    /** Fills the heap to the brim, and then leaves a little room. */
    static void leakSessions() {
        byte[][] reserve = new byte[48][64 << 10];
        try {
            while (true) sessions.add(new long[24]);
        } catch (OutOfMemoryError full) {
            sink += reserve.length;
        }
    }

    static void handle(String line) throws IOException, InterruptedException, GeneralSecurityException {
        if (line.startsWith("mode ")) {
            mode = line.substring(5);
            sessions = new ArrayList<>(mode.equals("leak") ? 1 << 20 : 0);
            if (mode.equals("leak")) leakSessions();
            if (mode.equals("poll")) new Thread(Orders::pollQueue, "poller").start();
            if (mode.equals("prices")) new Thread(Orders::reloadPrices, "reloader").start();
            return;
        }
        postToLedger();
        matchOrders();
        if (mode.equals("invoice")) renderInvoice();
        if (mode.equals("reject")) rejectOrder(200);
        if (mode.equals("deadlock")) transferFunds();
        if (mode.equals("collect")) System.gc();
        if (mode.equals("notify")) notifyCustomers();
        if (mode.equals("codes")) matchProductCodes();
        if (mode.equals("sign")) signOrder();
        if (mode.equals("search")) findDuplicates();
        if (mode.equals("credit")) checkCredit();
        if (mode.equals("pool")) borrowConnection();
        if (mode.equals("trace")) traceThreads();
        if (mode.equals("receipt")) formatReceipt();
        if (mode.equals("login")) checkPassword();
        if (mode.equals("prices")) readPrices();
        if (mode.equals("courier")) awaitCourier();
        if (mode.equals("flush")) saveReceipt();
        if (mode.equals("yield")) awaitTurn();
        if (mode.equals("label")) printLabels();
        if (mode.equals("cycle")) findCategory();
    }

    static void serve(Socket socket) {
        try (socket) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(socket.getInputStream()));
            byte[] answer = {'\n'};
            for (String line; (line = lines.readLine()) != null; ) {
                try {
                    handle(line);
                } catch (OutOfMemoryError full) {
                    sink++;
                }
                socket.getOutputStream().write(answer);
            }
        } catch (IOException | InterruptedException | GeneralSecurityException | OutOfMemoryError error) {
            sink++;
        }
    }

    public static void main(String[] arguments) throws IOException {
        int port = Integer.parseInt(arguments[0]);
        try (ServerSocket server = new ServerSocket(port, 50, InetAddress.getLoopbackAddress())) {
            while (true) {
                try {
                    Socket socket = server.accept();
                    new Thread(() -> serve(socket), "worker").start();
                } catch (OutOfMemoryError full) {
                    sink++;
                }
            }
        }
    }
}
