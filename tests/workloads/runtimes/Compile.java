import java.util.Arrays;

/** java Compile SECONDS ARGUMENT...: runs javac again and again, as a build daemon does. */
public final class Compile {
    private Compile() {}

    public static void main(String[] arguments) {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000;
        String[] options = Arrays.copyOfRange(arguments, 1, arguments.length);
        while (System.nanoTime() < end) {
            if (javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, options) != 0) {
                System.exit(1);
            }
        }
    }
}
