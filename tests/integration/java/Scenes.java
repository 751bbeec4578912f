import gharial.annotate.Annotate;
import gharial.annotate.Channel;
import gharial.annotate.Color;
import gharial.annotate.Counter;
import gharial.annotate.Region;
import java.io.IOException;
import java.util.Arrays;

/** Uses all of the Java binding, for test_java.py. With "wait", it first waits for a line. */
@SuppressWarnings("try")
final class Scenes {
    private static final Channel DISK = new Channel("I/O", "disk");
    private static final Channel STATE = new Channel("state");
    private static final Counter QUEUED = Counter.absolute("Jobs", "Queued");
    private static final Counter SENT = Counter.delta("Net", "Sent", "B", 1);
    private static final Counter LOAD = Counter.absolute("Motor", "Load", "%", 100);

    private Scenes() {}

    private static void onThread(String name, Runnable work) throws InterruptedException {
        Thread thread = new Thread(() -> {
            Thread.currentThread().setName(name); // Java 8 tells Linux only if asked in this way.
            work.run();
        });
        thread.start();
        thread.join();
    }

    private static String repeat(char letter, int count) {
        char[] letters = new char[count];
        Arrays.fill(letters, letter);
        return new String(letters);
    }

    private static void markers() {
        Annotate.marker("plain");
        Annotate.marker(Color.RED, "caf\u00e9 \ud83d\udc0a");
        Annotate.marker(Color.rgb(0xff123456), "before\0after");
        Annotate.marker(null, null);
        Annotate.marker(repeat('x', 32768));
        Annotate.marker(repeat('y', 100000));
    }

    private static void texts() {
        DISK.text("seeking");
        STATE.text(Color.GREEN, "busy");
        DISK.end();
    }

    private static void counters() {
        QUEUED.record(3);
        QUEUED.record(5_000_000_000L);
        SENT.record(100);
        SENT.record(20);
        LOAD.record(37.25);
        LOAD.record(Double.NaN);
        LOAD.record(2);
    }

    private static void regions() {
        try (Region outer = Annotate.region("outer")) {
            try (Region inner = Annotate.region(Color.BLUE, "inner")) {
                throw new IllegalStateException();
            } catch (IllegalStateException expected) {
                Annotate.marker("caught");
            }
        }
    }

    /** Each thread's first region has the same number, which must not let one end the other's. */
    private static void misusedRegions() {
        Region mine = Annotate.region("mine");
        try {
            onThread("thief", () -> {
                try (Region own = Annotate.region("own")) {
                    mine.close();
                    Annotate.marker("still own");
                }
            });
        } catch (InterruptedException failure) {
            throw new AssertionError(failure);
        }
        Annotate.marker("still mine");
        mine.close();
        mine.close();
    }

    public static void main(String[] arguments) throws InterruptedException, IOException {
        if (Arrays.asList(arguments).contains("wait")) {
            texts();
            try (Region early = Annotate.region("early")) {
                System.out.println("waiting");
                System.in.read();
            }
        }
        System.out.println("capturing: " + Annotate.isCapturing());
        System.out.println(Annotate.whyUnavailable().orElse("loaded"));
        onThread("markers", Scenes::markers);
        onThread("texts-1", Scenes::texts);
        onThread("texts-2", Scenes::texts);
        onThread("counters", Scenes::counters);
        onThread("regions", Scenes::regions);
        onThread("owner", Scenes::misusedRegions);
    }
}
