package gharial.annotate;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * A number that the program reports over time. Make a counter once and keep it: any thread may
 * record to it, and captures that start later know it too.
 *
 * <pre>{@code
 * static final Counter QUEUED = Counter.absolute("Jobs", "Queued");
 * static final Counter LOAD = Counter.absolute("Motor", "Load", "%", 100);
 *
 * QUEUED.record(queue.size());
 * LOAD.record(37.25);
 * }</pre>
 */
public final class Counter {
    /** Ids are the process's, so these start above those that its C code is likely to choose. */
    private static final AtomicInteger IDS = new AtomicInteger(0x4a000000);

    private final int id = IDS.incrementAndGet();
    private final int scale;

    private Counter(boolean isDelta, String title, String name, String unit, int scale) {
        if (scale < 1) {
            throw new IllegalArgumentException("a counter's scale must be at least 1: " + scale);
        }
        this.scale = scale;
        if (Native.LOADED) {
            Native.defineCounter(id, isDelta, scale, Native.encode(title), Native.encode(name),
                    Native.encode(unit));
        }
    }

    /**
     * Makes a counter of whole numbers that are each a level, such as the length of a queue.
     *
     * @param title the chart that it is drawn in
     * @param name its label in that chart
     * @return the counter
     */
    public static Counter absolute(String title, String name) {
        return absolute(title, name, null, 1);
    }

    /**
     * Makes a counter of levels that have a unit or fractions.
     *
     * @param title the chart that it is drawn in
     * @param name its label in that chart
     * @param unit such as "V", or null
     * @param scale 1 for whole numbers, 1000 to keep thousandths, and so on
     * @return the counter
     * @throws IllegalArgumentException if the scale is below 1
     */
    public static Counter absolute(String title, String name, String unit, int scale) {
        return new Counter(false, title, name, unit, scale);
    }

    /**
     * Makes a counter of whole numbers that are each an amount since the last, such as bytes sent.
     *
     * @param title the chart that it is drawn in
     * @param name its label in that chart
     * @return the counter
     */
    public static Counter delta(String title, String name) {
        return delta(title, name, null, 1);
    }

    /**
     * Makes a counter of amounts that have a unit or fractions.
     *
     * @param title the chart that it is drawn in
     * @param name its label in that chart
     * @param unit such as "B", or null
     * @param scale 1 for whole numbers, 1000 to keep thousandths, and so on
     * @return the counter
     * @throws IllegalArgumentException if the scale is below 1
     */
    public static Counter delta(String title, String name, String unit, int scale) {
        return new Counter(true, title, name, unit, scale);
    }

    /**
     * Records a value at this instant.
     *
     * @param value the level or the amount
     */
    public void record(long value) {
        if (scale != 1) {
            record((double) value);
        } else if (Native.LOADED) {
            Native.setCounter(id, value);
        }
    }

    /**
     * Records a value at this instant, rounded to the counter's scale.
     *
     * @param value the level or the amount; nothing is recorded for NaN or an infinity
     */
    public void record(double value) {
        if (Native.LOADED && Double.isFinite(value)) {
            Native.setCounter(id, Math.round(value * scale));
        }
    }
}
