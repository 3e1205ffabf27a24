import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.YarnApplicationAttemptState;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.Records;

/**
 * An unmanaged ApplicationMaster that starts nothing. Each line of its input is a number of further
 * containers to ask for. It prints "TIMESTAMP ID" of its application once it has registered, and
 * then "allocated CONTAINER HOST" and "ended CONTAINER HOST", the last with a dash for the host.
 */
public class Master {
  private static final int HEARTBEAT_MILLIS = 100;

  public static void main(String[] args) throws Exception {
    var conf = new YarnConfiguration();
    var client = YarnClient.createYarnClient();
    client.init(conf);
    client.start();
    ApplicationId app = submit(client);

    var user = UserGroupInformation.createRemoteUser(app.toString());
    user.addToken(client.getAMRMToken(app));
    PrivilegedExceptionAction<ApplicationMasterProtocol> connect =
        () -> ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class);
    ApplicationMasterProtocol rm = user.doAs(connect);
    rm.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", 0, ""));
    System.out.println(app.getClusterTimestamp() + " " + app.getId());

    var wanted = new AtomicInteger();
    var input = new BufferedReader(new InputStreamReader(System.in));
    new Thread(() -> input.lines().mapToInt(Integer::parseInt).forEach(wanted::addAndGet)).start();
    for (int beat = 0; ; beat++) {
      var request = AllocateRequest.newInstance(beat, 0, ask(beat, wanted.getAndSet(0)), List.of(), null);
      var response = rm.allocate(request);
      var news = new StringBuilder();
      for (var c : response.getAllocatedContainers()) {
        news.append("allocated " + c.getId().getContainerId() + " " + c.getNodeId().getHost() + "\n");
      }
      for (var c : response.getCompletedContainersStatuses()) {
        news.append("ended " + c.getContainerId().getContainerId() + " -\n");
      }
      System.out.print(news);
      Thread.sleep(HEARTBEAT_MILLIS);
    }
  }

  private static ApplicationId submit(YarnClient client) throws Exception {
    var submission = client.createApplication().getApplicationSubmissionContext();
    submission.setUnmanagedAM(true);
    submission.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
    ApplicationId app = client.submitApplication(submission);
    while (client.getApplicationAttempts(app).stream()
        .noneMatch(a -> a.getYarnApplicationAttemptState() == YarnApplicationAttemptState.LAUNCHED)) {
      Thread.sleep(HEARTBEAT_MILLIS);
    }
    return app;
  }

  /** Each request has its own ID: a new count for an old one would race with its allocations. */
  private static List<ResourceRequest> ask(long id, int containers) {
    var requests = new ArrayList<ResourceRequest>();
    if (containers > 0) {
      requests.add(ResourceRequest.newBuilder()
          .allocationRequestId(id)
          .priority(Priority.newInstance(1))
          .resourceName(ResourceRequest.ANY)
          .capability(Resource.newInstance(1024, 1))
          .numContainers(containers)
          .build());
    }
    return requests;
  }
}
