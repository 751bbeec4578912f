package gharial.annotate;

import java.util.Optional;

/** Sets markers and begins regions. Text is in {@link Channel}, and numbers in {@link Counter}. */
public final class Annotate {
    private Annotate() {}

    /**
     * Says why annotations do nothing in this program.
     *
     * @return why the native library could not be loaded, or nothing if it was
     */
    public static Optional<String> whyUnavailable() {
        return Optional.ofNullable(Native.FAILURE);
    }

    /**
     * Lets a program skip building a text that nobody would see.
     *
     * @return whether a capture hears this thread now
     */
    public static boolean isCapturing() {
        return Native.LOADED && Native.isCapturing();
    }

    /**
     * Marks this instant.
     *
     * @param text what happened
     */
    public static void marker(String text) {
        marker(Color.CYCLE, text);
    }

    /**
     * Marks this instant, in a colour.
     *
     * @param color the marker's colour
     * @param text what happened
     */
    public static void marker(Color color, String text) {
        if (isCapturing()) {
            Native.setMarker(Color.encode(color), Native.encode(text));
        }
    }

    /**
     * Begins a region of this thread, within any that is open.
     *
     * @param name what reports know it by, and {@code --during} selects it by
     * @return the region, for a try-with-resources statement to close
     */
    public static Region region(String name) {
        return region(Color.CYCLE, name);
    }

    /**
     * Begins a region of this thread, in a colour.
     *
     * @param color the region's colour
     * @param name what reports know it by, and {@code --during} selects it by
     * @return the region, for a try-with-resources statement to close
     */
    public static Region region(Color color, String name) {
        if (!isCapturing()) {
            return Region.UNHEARD;
        }
        return new Region(Native.beginRegion(Color.encode(color), Native.encode(name)));
    }
}
