import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Orders PORT: a threaded server. A line is a request, or `mode NAME` for a fault. */
public class Orders {
    static final Object ledger = new Object();
    static final ReentrantLock[] accounts = {new ReentrantLock(), new ReentrantLock()};
    static final Semaphore connections = new Semaphore(1);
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

    /** Fills the heap to the brim, and then leaves a little room. */
    static void leakSessions() {
        byte[][] reserve = new byte[48][64 << 10];
        try {
            while (true) sessions.add(new long[24]);
        } catch (OutOfMemoryError full) {
            sink += reserve.length;
        }
    }

    static void handle(String line) throws IOException, InterruptedException {
        if (line.startsWith("mode ")) {
            mode = line.substring(5);
            sessions = new ArrayList<>(mode.equals("leak") ? 1 << 20 : 0);
            if (mode.equals("leak")) leakSessions();
            if (mode.equals("poll")) new Thread(Orders::pollQueue, "poller").start();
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
        } catch (IOException | InterruptedException | OutOfMemoryError error) {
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
