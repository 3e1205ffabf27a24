//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop/kdc"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	ticketLife = 15 * time.Second
	// clockSkew is how long past its end Java takes a ticket. The default is five minutes.
	clockSkew = 10 * time.Second
)

// newSecuredRig gives the scheduler, the executors and the NMs short tickets.
func newSecuredRig(t *testing.T, security localhadoop.Security, options localcluster.Options) (*rig, *kdc.KDC) {
	realm, err := kdc.Start(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(realm.Close)
	t.Setenv("KRB5_CONFIG", realm.Conf)

	security.KDC = realm
	options.Agents, options.Hadoop.Security = []localmesos.Agent{agentA}, &security
	// So a ticket is shown every other second, and one that has ended would stop the demand.
	options.Hadoop.Properties = map[string]string{"hadoop.http.authentication.token.validity": "2"}
	r := newRig(t, options)
	r.rewrite(realm.Conf, "[libdefaults]", fmt.Sprintf("[libdefaults]\nclockskew = %.0f", clockSkew.Seconds()))
	require.NoError(t, realm.Admin(fmt.Sprintf("modprinc -maxlife %.0fs %s", ticketLife.Seconds(), localhadoop.NMPrincipal)))
	return r, realm
}

func TestJobRunsOnASecuredClusterPastItsTickets(t *testing.T) {
	for protection, truststore := range map[string]string{"authentication": "", "integrity": "pkcs12", "privacy": "jks"} {
		t.Run(protection, func(t *testing.T) {
			if protection != "privacy" {
				long(t)
			}
			r, _ := newSecuredRig(t, localhadoop.Security{Protection: protection, Truststore: truststore}, localcluster.Options{Config: "nmInstances: {zero: 1}"})
			r.up(1)
			r.runPastTheFirstTickets()
			r.assertDoctor(r.ConfigFile, "")
		})
	}
}

func TestSecuredPairOfRMsFailsOverUnderAContainer(t *testing.T) {
	long(t)
	z, _ := startZooKeeper(t)
	r, _ := newSecuredRig(t, localhadoop.Security{Protection: "privacy"}, localcluster.Options{Config: "nmInstances: {zero: 1}", Hadoop: localhadoop.Options{ZooKeeper: z.Address}})
	r.up(1)
	r.assertDoctor(r.ConfigFile, "")
	nodes := r.nodes()

	ended := make(chan error, 1)
	go func() {
		_, err := r.Hadoop.Example(r.ctx, "teragen", "-Dmapreduce.job.maps=4", "-D"+amMB+"=1024", "1000", r.Path("rows"))
		ended <- err
	}()
	r.awaitNewMaps()
	active, err := r.Hadoop.ActiveRM(r.ctx)
	require.NoError(t, err)
	active.Kill()

	require.NoError(t, <-ended)
	r.awaitOverheadOnly(1)
	assert.Equal(t, nodes, r.nodes())
	assert.Equal(t, 1+4, r.requireEveryContainerNamed(), "no container has had to run again")
}

// runPastTheFirstTickets runs a job whose maps ask for leases only when no daemon would
// take the scheduler's first tickets any more.
func (r *rig) runPastTheFirstTickets() {
	const maps, rows = 2, 1000
	started := time.Now()
	r.await("the first tickets to end", func(t *assert.CollectT) {
		assert.Greater(t, time.Since(started), ticketLife+clockSkew)
	})

	ended := make(chan struct{})
	var report localhadoop.Report
	var err error
	go func() {
		defer close(ended)
		report, err = r.Hadoop.Example(r.ctx, "teragen", fmt.Sprint("-Dmapreduce.job.maps=", maps), fmt.Sprint(rows), r.Path("rows"))
	}()
	r.t.Cleanup(func() { <-ended })

	containers := "/api/v1/nodes/" + r.nodes()[0] + "/containers"
	r.await("the scheduler to list the NodeManager's containers", func(t *assert.CollectT) {
		var page apiv1.Page[apiv1.Container]
		_, body := r.fetch(t, http.MethodGet, r.API+containers, "")
		require.NoError(t, json.Unmarshal([]byte(body), &page))
		require.NotEmpty(t, page.Items, body)
		assert.Equal(t, "alice", page.Items[0].User)
	})
	<-ended
	require.NoError(r.t, err)
	assert.EqualValues(r.t, rows, report.Counters["MAP_OUTPUT_RECORDS"])
	r.awaitOverheadOnly(1)
	r.requireContainersSeen(1 + maps)
}

func TestFaultsOfKerberosAreNamed(t *testing.T) {
	long(t)
	r, realm := newSecuredRig(t, localhadoop.Security{Protection: "integrity"}, localcluster.Options{
		Hadoop: localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.root.acl_administer_queue": "*"}},
	})
	conf := func(name string) string { return filepath.Join(r.Hadoop.ConfDir, name) }
	// With _HOST, the RM holds the caller's principal against its address.
	r.rewrite(conf("yarn-site.xml"), "<value>yarn</value>", "<value>bob</value>", "nm/localhost", "nm/_HOST",
		"</configuration>", "<property><name>hadoop.security.dns.interface</name><value>lo</value></property></configuration>")
	r.rewrite(conf("core-site.xml"), "(rm|nm)", "(rm)", " DEFAULT", " RULE:[2:$1] DEFAULT")
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	// The scheduler starts anew for each, since it would go on with the tickets that it has.
	assertScheduler := func(want string) {
		t.Helper()
		require.NoError(t, r.StartScheduler(r.ctx))
		r.await("the scheduler to say why it is not ready", func(t *assert.CollectT) {
			assert.Regexp(t, want, r.request(t, http.MethodGet, "/readyz", ""))
		})
		r.Scheduler.Kill()
	}

	r.assertDoctor(r.ConfigFile, "", "^fault admin: nm/localhost@BOBBIN.TEST is no administrator.* => .*yarn.admin.acl")
	viewsAll, err := r.rm.MayViewAll(r.ctx)
	assert.NoError(t, err)
	assert.True(t, viewsAll, "everyone administers the root queue")
	assertScheduler("User nm doesn't have permission.*yarn.admin.acl")

	r.rewrite(conf("yarn-site.xml"), "rm/_HOST", "other/_HOST")
	r.assertDoctor(r.ConfigFile, "", `^fault kerberos: the server says that it is "rm/localhost", but yarn.resourcemanager.principal comes to other/`)
	r.rewrite(conf("yarn-site.xml"), "other/_HOST", "rm/_HOST")

	r.rewrite(conf("core-site.xml"), "<value>kerberos</value>", "<value>simple</value>")
	r.assertDoctor(r.ConfigFile, "", "^fault kerberos: the ResourceManager needs Kerberos")
	r.rewrite(conf("core-site.xml"), "<value>simple</value>", "<value>kerberos</value>")

	r.RM.Kill()
	policy := map[string]string{"security.resourcemanager-administration.protocol.acl": "bob"}
	require.NoError(t, site.File{Properties: policy}.Write(conf("hadoop-policy.xml")))
	r.rewrite(conf("capacity-scheduler.xml"), "<value>*</value>", "<value>bob</value>")
	require.NoError(t, r.StartRM(r.ctx))
	r.assertDoctor(r.ConfigFile, "", "^fault kerberos: .*nm/localhost.* is not authorized.* => .*hadoop-policy.xml", "^fault visibility: nm/localhost")

	require.NoError(t, realm.Admin("cpw -randkey rm/localhost", "cpw -randkey HTTP/localhost"))
	r.assertDoctor(r.ConfigFile, "", "^fault kerberos: the ResourceManager refuses the ticket => .*its keytab", "^fault kerberos: the web port answers a ticket .* => .*its keytab")

	require.NoError(t, realm.Restart(r.ctx, time.Hour))
	r.assertDoctor(r.ConfigFile, "", "^fault kerberos: this machine's clock .* => synchronize")
	assertScheduler("clock is too far.*synchronize")
	require.NoError(t, realm.Restart(r.ctx, 0))

	require.NoError(t, realm.Admin("cpw -randkey "+localhadoop.NMPrincipal))
	r.assertDoctor(r.ConfigFile, "", "^fault kerberos: the keytab .* has a wrong or outdated key.* => export")
	assertScheduler("wrong or outdated key.*export")

	require.NoError(t, r.StartScheduler(r.ctx))
	r.flex("up", `{"profile": "zero", "instances": 1}`)
	r.await("the executor to say why its node fails", func(t *assert.CollectT) {
		failed := r.tasks(t, func(task localcluster.Task) bool { return task.Ended })
		require.NotEmpty(t, failed)
		assert.Contains(t, r.read(r.SandboxFiles("stderr")[0]), "wrong or outdated key")
		assert.Regexp(t, failed[0].ID+".*wrong or outdated key", r.read(r.Path("scheduler.log")))
	})
}

func TestStateIsKeptInASecuredHDFS(t *testing.T) {
	long(t)
	for _, protection := range []string{"authentication", "integrity", "privacy"} {
		t.Run(protection, func(t *testing.T) {
			r, _ := newSecuredRig(t, localhadoop.Security{Protection: protection}, localcluster.Options{})
			fs, err := testhadoop.StartHDFS(r.ctx, r.Hadoop, testhadoop.HDFSOptions{})
			require.NoError(t, err)
			defer fs.Close()
			r.rewrite(r.ConfigFile, r.Path("state"), fs.URL+"/bobbin")
			r.startManager()

			// No agent has that rack, so the node stays a record in the store.
			require.NoError(t, r.StartScheduler(r.ctx))
			r.await("the store to take a node", func(t *assert.CollectT) {
				assert.Equal(t, "202 Accepted", r.request(t, http.MethodPut, "/api/cluster/flexup", `{"profile": "small", "instances": 1, "constraints": ["rack LIKE none"]}`))
			})
			r.Scheduler.Stop(patience)
			require.NoError(t, r.StartScheduler(r.ctx))
			r.await("the next scheduler to read it", func(t *assert.CollectT) {
				assert.Contains(t, r.request(t, http.MethodGet, "/api/v1/nodes", ""), "rack LIKE none")
			})
			assert.Contains(t, r.read(r.Path("hadoop", "logs", "namenode0.log")), "Auth successful for "+localhadoop.NMPrincipal)
		})
	}
}
