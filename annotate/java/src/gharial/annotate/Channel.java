package gharial.annotate;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A named row of the time line that holds one text at a time, such as the state of a machine. Make
 * a channel once and keep it. Threads may share it, and each gets a row of its own.
 *
 * <pre>{@code
 * static final Channel DISK = new Channel("I/O", "disk");
 *
 * DISK.text("seeking");
 * DISK.text(Color.GREEN, "reading");
 * DISK.end();
 * }</pre>
 */
public final class Channel {
    private static final int NO_GROUP = 0;

    /** Channels start above the numbers that C code in the program is likely to choose. */
    private static final AtomicInteger NUMBERS = new AtomicInteger(10000);

    /** A group has the number of the first of its channels to be used. */
    private static final Map<String, Integer> GROUPS = new ConcurrentHashMap<>();

    private final int number = NUMBERS.incrementAndGet();
    private final String group;
    private final String name;
    private final ThreadLocal<Boolean> named = new ThreadLocal<>();

    /**
     * Makes a channel that is in no group.
     *
     * @param name the row's label
     */
    public Channel(String name) {
        this(null, name);
    }

    /**
     * Makes a channel that is shown with the others of its group.
     *
     * @param group the group's label, or null for none
     * @param name the row's label
     */
    public Channel(String group, String name) {
        this.group = group;
        this.name = name;
    }

    /**
     * Ends this thread's last text on the channel, and begins another.
     *
     * @param text the new text; an empty one only ends the last
     */
    public void text(String text) {
        text(Color.CYCLE, text);
    }

    /**
     * Ends this thread's last text on the channel, and begins another in a colour.
     *
     * @param color the new text's colour
     * @param text the new text; an empty one only ends the last
     */
    public void text(Color color, String text) {
        if (!Annotate.isCapturing()) {
            return;
        }
        if (named.get() == null) {
            nameForThisThread();
        }
        Native.setText(number, Color.encode(color), Native.encode(text));
    }

    /** Ends this thread's last text on the channel. */
    public void end() {
        text(null);
    }

    /** The library keeps names by thread, and repeats them to later captures. */
    private void nameForThisThread() {
        int groupNumber = NO_GROUP;
        if (group != null && !group.isEmpty()) {
            GROUPS.putIfAbsent(group, number);
            groupNumber = GROUPS.get(group);
            Native.nameGroup(groupNumber, Native.encode(group));
        }
        Native.nameChannel(number, groupNumber, Native.encode(name));
        named.set(true);
    }
}
