//go:build guest

package guest_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// executorVariable names Hadoop's container-executor. Only Apache's distribution has one, and not Maven.
const executorVariable = "BOBBIN_CONTAINER_EXECUTOR"

// registry serves images to the guest. Each repository has one, under any tag.
type registry struct {
	layout string            // It is a folder in the OCI image format.
	images map[string]string // The values are the digests of manifests.
}

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// newRegistry has the image of scripts/package as bobbin, and Debian with Java and Hadoop as hadoop.
func newRegistry(t *testing.T, dir string) *registry {
	r := &registry{layout: dir}
	output(t, exec.CommandContext(t.Context(), "tar", "-C", dir, "-xf", packaged(t, *dist, "bobbin_*_image.tar")))
	var index struct{ Manifests []descriptor }
	require.NoError(t, json.Unmarshal(read(t, filepath.Join(dir, "index.json")), &index))

	// The layers are not compressed, which spares the guest minutes.
	var layers []descriptor
	var digests []string
	for _, files := range [][]byte{
		read(t, image.JavaLayer()),
		[]byte(output(t, exec.CommandContext(t.Context(), "tar", "-c", "-C", hadoop.Dir, "--owner=0", "--group=0", `--transform=s,^\.,opt/hadoop,S`, "."))),
		additions(t),
	} {
		layer := r.add(t, "layer.v1.tar", files)
		layers, digests = append(layers, layer), append(digests, layer.Digest)
	}
	config := r.add(t, "config.v1+json", encode(t, map[string]any{
		"architecture": "amd64", "os": "linux", "rootfs": map[string]any{"type": "layers", "diff_ids": digests},
		"config": map[string]any{"User": "hadoop", "Env": []string{
			"PATH=/usr/bin", "JAVA_HOME=/usr/lib/jvm/java-17-openjdk-amd64", "JAVA_TOOL_OPTIONS=" + quickJava, "HADOOP_CLASSPATH=/opt/hadoop/share/hadoop/hdfs",
		}},
	}))
	manifest := r.add(t, "manifest.v1+json", encode(t, map[string]any{
		"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config, "layers": layers,
	}))
	r.images = map[string]string{"bobbin": index.Manifests[0].Digest, "hadoop": manifest.Digest}
	return r
}

// quickJava shortens the start of an emulated JVM.
const quickJava = "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"

// additions is a layer with what a distribution has beyond Maven's jars.
func additions(t *testing.T) []byte {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	add := func(name string, mode int64, content []byte) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "opt/hadoop/" + name, Mode: mode, Gid: 1000, Size: int64(len(content))}))
		_, err := archive.Write(content)
		require.NoError(t, err)
	}
	// HDFS's daemons insist on their folders of web pages.
	add("share/hadoop/hdfs/webapps/hdfs/index.html", 0o644, nil)
	add("share/hadoop/hdfs/webapps/datanode/index.html", 0o644, nil)
	if path := os.Getenv(executorVariable); path != "" {
		add("bin/container-executor", 0o6050, read(t, path))
		add("etc/hadoop/container-executor.cfg", 0o400, []byte("yarn.nodemanager.linux-container-executor.group=hadoop\nmin.user.id=1000\n"))
	}
	require.NoError(t, archive.Close())
	return layer.Bytes()
}

func (r *registry) add(t *testing.T, kind string, content []byte) descriptor {
	d := descriptor{"application/vnd.oci.image." + kind, fmt.Sprintf("sha256:%x", sha256.Sum256(content)), len(content)}
	require.NoError(t, os.WriteFile(r.path(d.Digest), content, 0o644))
	return d
}

func (r *registry) path(digest string) string {
	return filepath.Join(r.layout, "blobs/sha256", filepath.Base(strings.TrimPrefix(digest, "sha256:")))
}

func (r *registry) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v2/{name}/{kind}/{reference}", func(w http.ResponseWriter, request *http.Request) {
		digest := request.PathValue("reference")
		if !strings.HasPrefix(digest, "sha256:") {
			digest = r.images[request.PathValue("name")]
		}
		if request.PathValue("kind") == "manifests" {
			var manifest descriptor
			text, _ := os.ReadFile(r.path(digest)) // ServeFile reports a file that is missing.
			_ = json.Unmarshal(text, &manifest)
			w.Header().Set("Content-Type", manifest.MediaType)
		}
		w.Header().Set("Docker-Content-Digest", digest)
		http.ServeFile(w, request, r.path(digest))
	})
	return mux
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func encode(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}
