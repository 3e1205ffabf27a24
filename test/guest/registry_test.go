//go:build guest

package guest_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
)

// registry serves images to the guest. Each repository has one, under any tag.
type registry struct {
	layout string                   // It is a folder in the OCI image format.
	images map[string]digest.Digest // The values are the digests of manifests.
}

// newRegistry has the image of scripts/package as bobbin, and Debian with Java and Hadoop as hadoop.
func newRegistry(t *testing.T, dir string) *registry {
	r := &registry{layout: dir}
	output(t, exec.CommandContext(t.Context(), "tar", "-C", dir, "-xf", packaged(t, *dist, "bobbin_*_image.tar")))
	var index oci.Index
	require.NoError(t, json.Unmarshal(read(t, filepath.Join(dir, "index.json")), &index))

	// The layers are not compressed, which spares the guest minutes.
	var layers []oci.Descriptor
	var digests []digest.Digest
	for _, files := range [][]byte{read(t, image.JavaLayer()), hadoopFiles(t), additions(t)} {
		layer := r.add(t, oci.MediaTypeImageLayer, files)
		layers, digests = append(layers, layer), append(digests, layer.Digest)
	}
	config := r.add(t, oci.MediaTypeImageConfig, encode(t, oci.Image{
		Platform: oci.Platform{Architecture: "amd64", OS: "linux"}, RootFS: oci.RootFS{Type: "layers", DiffIDs: digests},
		Config: oci.ImageConfig{User: "hadoop", Env: []string{
			"PATH=/usr/bin", "JAVA_HOME=" + javaHome, "JAVA_TOOL_OPTIONS=" + quickJava, "HADOOP_CLASSPATH=/opt/hadoop/share/hadoop/hdfs",
		}},
	}))
	manifest := r.add(t, oci.MediaTypeImageManifest, encode(t, oci.Manifest{
		Versioned: index.Versioned, MediaType: oci.MediaTypeImageManifest, Config: config, Layers: layers,
	}))
	r.images = map[string]digest.Digest{"bobbin": index.Manifests[0].Digest, "hadoop": manifest.Digest}
	return r
}

func (r *registry) add(t *testing.T, mediaType string, content []byte) oci.Descriptor {
	d := oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
	require.NoError(t, os.WriteFile(r.path(d.Digest), content, 0o644))
	return d
}

func (r *registry) path(blob digest.Digest) string {
	return filepath.Join(r.layout, "blobs/sha256", blob.Encoded())
}

func (r *registry) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v2/{name}/{kind}/{reference}", func(w http.ResponseWriter, request *http.Request) {
		blob, err := digest.Parse(request.PathValue("reference"))
		if err != nil { // It is a tag.
			blob = r.images[request.PathValue("name")]
		}
		if blob == "" {
			http.NotFound(w, request)
			return
		}
		if request.PathValue("kind") == "manifests" {
			var manifest oci.Manifest
			text, _ := os.ReadFile(r.path(blob)) // ServeFile reports a file that is missing.
			_ = json.Unmarshal(text, &manifest)
			w.Header().Set("Content-Type", manifest.MediaType)
		}
		w.Header().Set("Docker-Content-Digest", blob.String())
		http.ServeFile(w, request, r.path(blob))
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
