package ocarina;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Calls execute() on the class in the first argument. A failure goes to the file in the second. */
public final class RunJob {
    public static void main(String[] arguments) throws Exception {
        String failure;
        try {
            Class<?> job = Class.forName(arguments[0]);
            Constructor<?> constructor = job.getDeclaredConstructor();
            Method execute = job.getMethod("execute");
            constructor.setAccessible(true);
            execute.setAccessible(true);
            execute.invoke(constructor.newInstance());
            return;
        } catch (InvocationTargetException | ExceptionInInitializerError wrapper) {
            wrapper.getCause().printStackTrace();
            failure = wrapper.getCause().toString();
        } catch (ReflectiveOperationException error) {
            failure = "The file needs a class of its own name, with a public execute() and a "
                + "constructor without arguments: " + error;
        }
        Files.write(Paths.get(arguments[1]), failure.getBytes(StandardCharsets.UTF_8));
        System.exit(1);
    }
}
