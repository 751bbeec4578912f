package gharial.annotate;

import java.io.File;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;

/** Loads binding.c and declares its functions, which may be called only if LOADED is true. */
final class Native {
    private static final String LIBRARY = "gharial_annotate_jni";
    private static final int TEXT_MAX_BYTES = 32768;
    private static final char SYMBOL_FOR_NUL = '\u2400';

    /** Why the library is not loaded, or null. */
    static final String FAILURE = load();
    static final boolean LOADED = FAILURE == null;

    private Native() {}

    @SuppressWarnings("restricted")
    private static String load() {
        String besideJar;
        try {
            System.load(new File(folderOfJar(), System.mapLibraryName(LIBRARY)).getPath());
            return null;
        } catch (LinkageError | RuntimeException | URISyntaxException failure) {
            besideJar = failure.getMessage();
        }
        try {
            System.loadLibrary(LIBRARY);
            return null;
        } catch (LinkageError | RuntimeException failure) {
            return "cannot load " + System.mapLibraryName(LIBRARY) + " from beside the jar ("
                    + besideJar + ") or from java.library.path (" + failure.getMessage() + ")";
        }
    }

    private static File folderOfJar() throws URISyntaxException {
        CodeSource source = Native.class.getProtectionDomain().getCodeSource();
        if (source == null || source.getLocation() == null) {
            throw new IllegalStateException("its place is not known");
        }
        File place = new File(source.getLocation().toURI());
        return place.isDirectory() ? place : place.getParentFile();
    }

    /** Text as C takes it. JNI's own conversion would give emoji and NUL as invalid UTF-8. */
    static byte[] encode(String text) {
        if (text == null) {
            return null;
        }
        // What is too long stays too long, for the library to count as lost, at a bounded cost.
        String bounded = text.substring(0, Math.min(text.length(), TEXT_MAX_BYTES + 1));
        return bounded.replace('\0', SYMBOL_FOR_NUL).concat("\0").getBytes(StandardCharsets.UTF_8);
    }

    static native boolean isCapturing();

    static native void setMarker(int color, byte[] text);

    static native void setText(int channel, int color, byte[] text);

    static native void nameChannel(int channel, int group, byte[] name);

    static native void nameGroup(int group, byte[] name);

    static native void defineCounter(
            int id, boolean isDelta, int scale, byte[] title, byte[] name, byte[] unit);

    static native void setCounter(int id, long value);

    /** Returns a handle, which is never 0. */
    static native long beginRegion(int color, byte[] name);

    /** Does nothing and returns false on any thread but the one that began the region. */
    static native boolean endRegion(long handle);
}
