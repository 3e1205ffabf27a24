import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.constraint.PlacementConstraintParser;

/**
 * Unmanaged ApplicationMasters, one on each thread, that do what app.go tells them.
 *
 * <p>Each line of the input is an order: fields of the form KEY=VALUE with tabs between them.
 * Its field "events" names the file in which an application reports, and so the application.
 * The first word of each line in that file says what has happened.
 */
public class ScriptedMaster {
  private static final YarnConfiguration conf = new YarnConfiguration();

  /** An Ask is one order for containers. It has a request unless the order has tags or a constraint. */
  private record Ask(Order order, ContainerRequest request) {}

  private record Order(Map<String, String> fields) {
    String text(String key) {
      return fields.getOrDefault(key, "");
    }

    int number(String key) {
      return Integer.parseInt(text(key));
    }

    boolean is(String key) {
      return Boolean.parseBoolean(text(key));
    }

    List<String> list(String key) {
      return text(key).isEmpty() ? List.of() : List.of(text(key).split(","));
    }

    Resource size() {
      Resource size = Resource.newInstance(number("mb"), number("vcores"));
      for (String other : list("other")) {
        size.setResourceValue(other.split(":")[0], Long.parseLong(other.split(":")[1]));
      }
      return size;
    }
  }

  private final BlockingQueue<Order> orders = new LinkedBlockingQueue<>();
  private final BlockingQueue<Order> lost = new LinkedBlockingQueue<>();
  private final AMRMClient<ContainerRequest> rm = AMRMClient.createAMRMClient();
  private final NMClient nms = NMClient.createNMClient();
  private final Map<Long, Ask> open = new HashMap<>();
  private final Map<String, Container> started = new HashMap<>();
  private final PrintStream events;
  private long lastRequest;

  ScriptedMaster(String events) throws Exception {
    this.events = new PrintStream(new FileOutputStream(events, true), true);
  }

  public static void main(String[] args) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
      e.printStackTrace();
      System.exit(1);
    });
    Map<String, ScriptedMaster> masters = new HashMap<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Order order = new Order(new HashMap<>());
      for (String field : line.split("\t")) {
        order.fields().put(field.split("=", 2)[0], field.split("=", 2)[1]);
      }
      if (order.text("do").equals("submit")) {
        ScriptedMaster master = new ScriptedMaster(order.text("events"));
        masters.put(order.text("events"), master);
        new Thread(() -> master.run(order)).start();
      } else {
        masters.get(order.text("events")).orders.add(order);
      }
    }
    System.exit(0); // Hadoop's clients leave threads behind.
  }

  private void run(Order order) {
    try {
      // Each application needs a user object of its own, to hold its token.
      String name = order.text("user");
      var user = UserGroupInformation.createRemoteUser(name.isEmpty() ? System.getProperty("user.name") : name);
      user.doAs((PrivilegedExceptionAction<Void>) () -> {
        try (YarnClient client = YarnClient.createYarnClient(); rm; nms) {
          client.init(conf);
          client.start();
          ApplicationId id = submit(client, order);
          user.addToken(client.getAMRMToken(id));
          serve(id, order.number("heartbeat"));
        }
        return null;
      });
      events.println("finished");
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns once the ResourceManager expects the master to register. */
  private static ApplicationId submit(YarnClient client, Order order) throws Exception {
    ApplicationSubmissionContext context = client.createApplication().getApplicationSubmissionContext();
    context.setApplicationName(order.text("name"));
    context.setQueue(order.text("queue"));
    context.setUnmanagedAM(true);
    context.setAMContainerSpec(launchContext(List.of()));
    ApplicationId id = client.submitApplication(context);
    while (true) {
      for (ApplicationAttemptReport attempt : client.getApplicationAttempts(id)) {
        if (attempt.getYarnApplicationAttemptState() == YarnApplicationAttemptState.LAUNCHED) {
          return id;
        }
      }
      Thread.sleep(50);
    }
  }

  private static ContainerLaunchContext launchContext(List<String> commands) {
    return ContainerLaunchContext.newInstance(Map.of(), Map.of(), commands, Map.of(), null, Map.of());
  }

  private void serve(ApplicationId id, int heartbeatMillis) throws Exception {
    NMTokenCache tokens = new NMTokenCache();
    rm.setNMTokenCache(tokens);
    nms.setNMTokenCache(tokens);
    nms.cleanupRunningContainersOnStop(false);
    rm.init(conf);
    rm.start();
    nms.init(conf);
    nms.start();
    rm.registerApplicationMaster("", -1, "");
    events.println("registered " + id);

    while (true) {
      Order order = orders.poll(heartbeatMillis, TimeUnit.MILLISECONDS);
      switch (order == null ? "" : order.text("do")) {
        case "finish" -> {
          rm.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
          return;
        }
        case "ask" -> ask(order, order.number("count"));
        case "blacklist" -> rm.updateBlacklist(order.list("hosts"), null);
        case "resize" -> resize(started.get(order.text("container")), order.size());
        default -> { }
      }
      while (!lost.isEmpty()) {
        ask(lost.take(), 1);
      }
      long sentAt = System.currentTimeMillis();
      AllocateResponse response = rm.allocate(0);
      if (order != null) {
        events.println("done " + sentAt);
      }
      take(response);
    }
  }

  private void take(AllocateResponse response) throws Exception {
    for (Container container : response.getAllocatedContainers()) {
      start(container);
    }
    for (UpdatedContainer update : response.getUpdatedContainers()) {
      Container container = update.getContainer();
      if (update.getUpdateType() == ContainerUpdateType.INCREASE_RESOURCE) {
        nms.updateContainerResource(container); // The ResourceManager passes on only a decrease.
      }
      started.put(container.getId().toString(), container);
      events.println("resized " + container.getId() + " " + container.getResource().getMemorySize());
    }
    for (ContainerStatus status : response.getCompletedContainersStatuses()) {
      System.err.println(status);
      events.println("ended " + status.getContainerId() + " " + status.getExitStatus());
    }
  }

  private void ask(Order order, int count) throws Exception {
    Priority priority = Priority.newInstance(order.number("priority"));
    var type = ExecutionTypeRequest.newInstance(order.is("opportunistic") ? ExecutionType.OPPORTUNISTIC : ExecutionType.GUARANTEED, true);
    String constraint = order.text("constraint");
    if (!order.list("tags").isEmpty() || !constraint.isEmpty()) {
      open.put(++lastRequest, new Ask(order, null));
      rm.addSchedulingRequests(List.of(SchedulingRequest.newInstance(lastRequest, priority, type, Set.copyOf(order.list("tags")),
          ResourceSizing.newInstance(count, order.size()),
          constraint.isEmpty() ? null : PlacementConstraintParser.parseExpression(constraint).build())));
      return;
    }
    for (int i = 0; i < count; i++) {
      long n = ++lastRequest;
      // Hadoop would look a name up in DNS, so each host is a loopback address that no node has.
      List<String> hosts = order.is("ownHosts") ? List.of(String.format("127.%d.%d.%d", 64 + (n >> 16), n >> 8 & 255, n & 255)) : order.list("hosts");
      ContainerRequest request = new ContainerRequest(order.size(), hosts.isEmpty() ? null : hosts.toArray(String[]::new), null,
          priority, n, !order.is("strict"), order.text("label").isEmpty() ? null : order.text("label"), type);
      open.put(n, new Ask(order, request));
      rm.addContainerRequest(request);
    }
  }

  private void resize(Container container, Resource size) {
    boolean grows = size.getMemorySize() > container.getResource().getMemorySize();
    rm.requestContainerUpdate(container, UpdateContainerRequest.newInstance(container.getVersion(), container.getId(),
        grows ? ContainerUpdateType.INCREASE_RESOURCE : ContainerUpdateType.DECREASE_RESOURCE, size, null));
  }

  private void start(Container container) {
    Ask ask = open.get(container.getAllocationRequestId());
    if (ask == null) {
      rm.releaseAssignedContainer(container.getId());
      return;
    }
    if (ask.request() != null) {
      open.remove(container.getAllocationRequestId());
      rm.removeContainerRequest(ask.request());
    }
    started.put(container.getId().toString(), container);
    new Thread(() -> launch(container, ask.order())).start();
  }

  private void launch(Container container, Order order) {
    try {
      nms.startContainer(container, launchContext(List.of(order.text("command"))));
      events.println("started " + container.getId() + " " + container.getNodeId() + " " + order.text("serial") + " " + container.getResource().getMemorySize());
    } catch (Exception e) {
      // Its node is gone or frozen. Like a real master, this one asks for another container.
      e.printStackTrace();
      rm.releaseAssignedContainer(container.getId());
      lost.add(order);
    }
  }
}
