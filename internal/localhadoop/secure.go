package localhadoop

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// NMPrincipal has no _HOST, since every node calls from 127.0.0.1 whatever this machine's name.
const NMPrincipal = "nm/localhost@" + Realm

const storePassword = "changeit"

// Security gives a cluster Kerberos and service authorization, and YARN's web ports
// SPNEGO. Without Hadoop's native library, such a cluster runs no job that shuffles.
type Security struct {
	// KDC gets the cluster's principals.
	KDC *KDC
	// Protection is the level of both IPC and HDFS's transfers.
	Protection string
	// Truststore, "jks" or "pkcs12", turns on HTTPS for YARN.
	Truststore string
}

// secure returns what it adds to core-site.xml and yarn-site.xml.
func (c *Cluster) secure() (core, yarn map[string]string, err error) {
	kdc := c.security.KDC
	daemons, errDaemons := kdc.Add("rm/localhost", "hdfs/localhost", "HTTP/localhost")
	nm, errNM := kdc.Add(NMPrincipal)
	user, errUser := kdc.Add("alice")
	c.daemonsKeytab, c.usersKeytab = daemons, user
	core = map[string]string{
		"hadoop.security.authentication": "kerberos",
		"hadoop.security.authorization":  "true",
		"hadoop.security.auth_to_local":  "RULE:[2:$1](rm|nm)s/.*/yarn/ DEFAULT",
		"hadoop.rpc.protection":          c.security.Protection,

		"hadoop.kerberos.min.seconds.before.relogin": "1", // tests have short tickets
	}
	yarn = map[string]string{
		"yarn.resourcemanager.principal": "rm/_HOST@" + Realm,
		"yarn.resourcemanager.keytab":    daemons,
		"yarn.nodemanager.principal":     NMPrincipal,
		"yarn.nodemanager.keytab":        nm,
		"yarn.acl.enable":                "true",
		"yarn.admin.acl":                 "yarn",

		"hadoop.http.filter.initializers":               "org.apache.hadoop.security.AuthenticationFilterInitializer",
		"hadoop.http.authentication.type":               "kerberos",
		"hadoop.http.authentication.kerberos.principal": "HTTP/localhost@" + Realm,
		"hadoop.http.authentication.kerberos.keytab":    daemons,
	}
	err = errors.Join(errDaemons, errNM, errUser, c.write("hadoop-policy.xml", nil))
	if c.security.Truststore == "" || err != nil {
		return core, yarn, err
	}
	yarn["yarn.http.policy"], yarn["yarn.resourcemanager.webapp.https.address"] = "HTTPS_ONLY", c.addresses(0)[rmWebAddress]
	return core, yarn, c.certify()
}

// certify makes one certificate for every daemon, and a truststore that holds it.
func (c *Cluster) certify() error {
	keys, certificate, trust := c.path("keys.p12"), c.path("certificate.der"), c.path("truststore")
	for _, args := range []string{
		"-genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost,ip:127.0.0.1,ip:127.0.0.2,ip:127.0.0.3 -keystore " + keys,
		"-exportcert -file " + certificate + " -keystore " + keys,
		"-importcert -noprompt -file " + certificate + " -storetype " + c.security.Truststore + " -keystore " + trust,
	} {
		if err := run(exec.Command(filepath.Join(c.home.javaHome, "bin", "keytool"), strings.Fields(args+" -storepass "+storePassword)...)); err != nil {
			return err
		}
	}
	return errors.Join(
		c.write("ssl-server.xml", map[string]string{"ssl.server.keystore.location": keys, "ssl.server.keystore.password": storePassword}),
		c.write("ssl-client.xml", map[string]string{"ssl.client.truststore.location": trust, "ssl.client.truststore.password": storePassword}),
	)
}

// secureEnv has clients log in as alice. Daemons go by their configuration.
func (c *Cluster) secureEnv(env map[string]string) {
	maps.Copy(env, map[string]string{"KRB5_CONFIG": c.security.KDC.Conf, "KRB5PRINCIPAL": "alice@" + Realm, "KRB5KEYTAB": c.usersKeytab})
	env["HADOOP_OPTS"] += c.krb5Option()
}

// krb5Option is for Java, which takes no notice of KRB5_CONFIG.
func (c *Cluster) krb5Option() string {
	if c.security == nil {
		return ""
	}
	return " -Djava.security.krb5.conf=" + c.security.KDC.Conf
}

func (c *Cluster) secureHDFS() map[string]string {
	return map[string]string{
		"dfs.namenode.kerberos.principal":           "hdfs/localhost@" + Realm,
		"dfs.datanode.kerberos.principal":           "hdfs/localhost@" + Realm,
		"dfs.web.authentication.kerberos.principal": "HTTP/localhost@" + Realm,
		"dfs.namenode.keytab.file":                  c.daemonsKeytab,
		"dfs.datanode.keytab.file":                  c.daemonsKeytab,
		"dfs.block.access.token.enable":             "true",
		"dfs.data.transfer.protection":              c.security.Protection,
		"dfs.permissions.enabled":                   "false", // or only hdfs could write
		"ignore.secure.ports.for.testing":           "true",  // or it would need HTTPS
	}
}

// Site returns the cluster's configuration, as a process with its Env sees it.
func (c *Cluster) Site() (*site.Config, error) {
	conf, err := site.Load(c.ConfDir)
	if err != nil || c.security == nil {
		return conf, err
	}
	return conf.WithVariables(map[string]string{"env.KRB5_CONFIG": c.security.KDC.Conf}), nil
}

func (c *Cluster) probeSecuredRM(ctx context.Context) error {
	conf, err := c.Site()
	if err != nil {
		return err
	}
	rm, err := yarnproto.NewClient(conf)
	if err != nil {
		return err
	}
	defer rm.Close()
	_, err = rm.Version(ctx)
	return err
}
