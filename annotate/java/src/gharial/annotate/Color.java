package gharial.annotate;

/** The colour of a marker, a region or a text. */
public final class Color {
    /** The low byte of a colour that has its own red, green and blue above it. */
    private static final int OWN_RGB = 0x1b;

    /** The next of the viewer's own colours. */
    public static final Color CYCLE = new Color(0);
    /** #ff0000. */
    public static final Color RED = rgb(0xff0000);
    /** #00ff00. */
    public static final Color GREEN = rgb(0x00ff00);
    /** #0000ff. */
    public static final Color BLUE = rgb(0x0000ff);
    /** #ff00ff. */
    public static final Color PURPLE = rgb(0xff00ff);
    /** #ffff00. */
    public static final Color YELLOW = rgb(0xffff00);
    /** #00ffff. */
    public static final Color CYAN = rgb(0x00ffff);
    /** #ffffff. */
    public static final Color WHITE = rgb(0xffffff);
    /** #bbbbbb. */
    public static final Color LIGHT_GRAY = rgb(0xbbbbbb);
    /** #555555. */
    public static final Color DARK_GRAY = rgb(0x555555);
    /** #000000. */
    public static final Color BLACK = rgb(0x000000);

    private final int code;

    private Color(int code) {
        this.code = code;
    }

    /**
     * Makes any colour.
     *
     * @param rgb 0xRRGGBB; a top byte, such as that of {@code java.awt.Color.getRGB()}, is ignored
     * @return that colour
     */
    public static Color rgb(int rgb) {
        return new Color((Integer.reverseBytes(rgb) & ~0xff) | OWN_RGB);
    }

    /** As streamline_annotate.h has it: 0xBBGGRRTT. */
    static int encode(Color color) {
        return (color == null ? CYCLE : color).code;
    }
}
