import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * usage: Remainders NUMBERS FILE
 *
 * <p>A streaming job that sums the numbers below NUMBERS by their remainders of three, and
 * writes the sums to FILE. It starts only once it has all its slots at the same time.
 */
public class Remainders {
  public static void main(String[] args) throws Exception {
    Map<Long, Long> sums = new TreeMap<>();
    StreamExecutionEnvironment.getExecutionEnvironment()
        .fromSequence(0, Long.parseLong(args[0]) - 1)
        .map(n -> Tuple2.of(n % 3, n), Types.TUPLE(Types.LONG, Types.LONG))
        .keyBy(pair -> pair.f0, Types.LONG)
        .sum(1)
        .executeAndCollect("remainders")
        .forEachRemaining(pair -> sums.put(pair.f0, pair.f1));
    Path partial = Files.writeString(Path.of(args[1] + ".partial"), sums.values().toString());
    Files.move(partial, Path.of(args[1]), StandardCopyOption.ATOMIC_MOVE);
  }
}
