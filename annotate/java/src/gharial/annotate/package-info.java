/**
 * Puts a Java program's own marks on the time line of a Gharial capture.
 *
 * <pre>{@code
 * Annotate.marker("level loaded");
 * try (Region frame = Annotate.region("frame")) {
 *     draw();
 * }
 * }</pre>
 *
 * <p>Nothing needs setting up. Any thread may annotate, and no call waits for the daemon or prints.
 * While nothing is capturing, no text is converted. If the native library cannot be loaded the
 * calls do nothing, and {@link gharial.annotate.Annotate#whyUnavailable} gives the reason.
 *
 * <p>A null text counts as empty, and a null colour as {@link gharial.annotate.Color#CYCLE}. Text
 * is sent as UTF-8, with U+2400 for each NUL. One of more than 32 KiB is counted as lost.
 */
package gharial.annotate;
