import java.util.*;
import org.quartz.CronExpression;

/** Prints the next times, in Unix seconds, of each expression on standard input. */
public class QuartzTimes {
    public static void main(String[] arguments) throws Exception {
        Scanner lines = new Scanner(System.in);
        while (lines.hasNextLine()) {
            CronExpression expression = new CronExpression(lines.nextLine());
            expression.setTimeZone(TimeZone.getTimeZone("UTC"));
            Date time = new Date(Long.parseLong(arguments[0]) * 1000);
            StringBuilder times = new StringBuilder();
            for (int n = 0; n < Integer.parseInt(arguments[1]); n++) {
                time = expression.getNextValidTimeAfter(time);
                if (time == null) break;
                times.append(time.getTime() / 1000).append(' ');
            }
            System.out.println(times);
        }
    }
}
