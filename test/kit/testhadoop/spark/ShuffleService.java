import java.nio.ByteBuffer;
import java.util.List;

import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/**
 * Runs Spark's external shuffle server inside a NodeManager. A site has Spark's
 * YarnShuffleService for that, but pyspark lacks it, and it listens on every address, so
 * two nodes could not share a machine. This one listens on its own node's.
 */
public class ShuffleService extends AuxiliaryService {
  private ExternalBlockHandler blocks;
  private TransportServer server;

  public ShuffleService() {
    super("spark_shuffle");
  }

  @Override
  protected void serviceStart() throws Exception {
    var transport = new TransportConf("shuffle", MapConfigProvider.EMPTY);
    blocks = new ExternalBlockHandler(transport, null);
    server = new TransportContext(transport, blocks).createServer(
        getConfig().get("yarn.nodemanager.hostname"),
        Integer.parseInt(getConfig().get("spark.shuffle.service.port")),
        List.of());
  }

  @Override
  protected void serviceStop() {
    if (server != null) {
      server.close();
    }
  }

  @Override
  public void initializeApplication(ApplicationInitializationContext context) {
    // Without authentication there is no secret to keep, and executors register themselves.
  }

  @Override
  public void stopApplication(ApplicationTerminationContext context) {
    blocks.applicationRemoved(context.getApplicationId().toString(), false);
  }

  @Override
  public ByteBuffer getMetaData() {
    return ByteBuffer.allocate(0);
  }
}
