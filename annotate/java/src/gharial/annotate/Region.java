package gharial.annotate;

/** A named stretch of one thread's time, from {@link Annotate#region} until it is closed. */
public final class Region implements AutoCloseable {
    private static final long CLOSED = 0;

    /** Stands for every region that begins while nothing is capturing. */
    static final Region UNHEARD = new Region(CLOSED);

    // Only the region's own thread writes this, and another that reads it does nothing with it. It
    // is volatile so that such a read cannot be torn on a 32-bit JVM.
    private volatile long handle;

    Region(long handle) {
        this.handle = handle;
    }

    /** Ends the region. It does nothing a second time, or on any thread but the region's own. */
    @Override
    public void close() {
        long open = handle;
        if (open != CLOSED && Native.endRegion(open)) {
            handle = CLOSED;
        }
    }
}
