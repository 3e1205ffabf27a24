//go:build e2e

package e2e

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
)

// outputOf runs a command in dir, and fails the test if it fails.
func outputOf(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v\n%s", command, output)
	return string(output)
}

func runsTheDemo(t *testing.T, binary string) {
	output, err := demo(t, binary, "The cluster stays up")
	require.NoError(t, err, output)
	assert.Contains(t, output, "output is right")
}

func TestPackagesHoldABinaryThatRunsTheDemo(t *testing.T) {
	long(t)
	dist, roots := t.TempDir(), map[string]string{"amd64": t.TempDir(), "arm64": t.TempDir()}
	outputOf(t, "../..", "env", "VERSION=1.2.3-rc.1", "scripts/package", dist)
	assert.Regexp(t, `^(\S+: OK\n){6}$`, outputOf(t, dist, "env", "LC_ALL=C", "sha256sum", "--check", "SHA256SUMS"))

	images := unpackImages(t, filepath.Join(dist, "bobbin_1.2.3-rc.1_image.tar"), "1.2.3-rc.1")
	for arch, root := range roots {
		deb, archive, binary := "bobbin_1.2.3-rc.1_"+arch+".deb", "bobbin_1.2.3-rc.1_linux_"+arch, filepath.Join(root, "usr/bin/bobbin")
		outputOf(t, dist, "dpkg-deb", "--raw-extract", deb, root)
		outputOf(t, dist, "tar", "-xzf", archive+".tar.gz")
		outputOf(t, dist, "cmp", archive+"/bobbin", binary)
		outputOf(t, dist, "cmp", filepath.Join(images[arch], "usr/bin/bobbin"), binary)

		// With "-", dpkg would take the release for older than its candidate.
		assert.Equal(t, "Version: 1.2.3~rc.1\nArchitecture: "+arch+"\n", outputOf(t, dist, "dpkg-deb", "--field", deb, "Version", "Architecture"))
		info, err := buildinfo.ReadFile(binary)
		require.NoError(t, err)
		assert.Subset(t, info.Settings, []debug.BuildSetting{{Key: "GOARCH", Value: arch}, {Key: "CGO_ENABLED", Value: "0"}})
	}

	root := roots[runtime.GOARCH]
	binary := filepath.Join(root, "usr/bin/bobbin")
	conffiles, err := os.ReadFile(filepath.Join(root, "DEBIAN/conffiles"))
	require.NoError(t, err)
	assert.Equal(t, "/etc/bobbin/bobbin.yml\n", string(conffiles))
	assert.NotContains(t, outputOf(t, root, binary, "config", "check", "etc/bobbin/bobbin.yml"), "warning")
	assert.Contains(t, outputOf(t, root, binary, "version"), "v1.2.3-rc.1")
	runsTheDemo(t, binary)
}

// descriptor is how one part of an OCI image refers to another.
// blob returns the path of what d refers to, once it has checked its type, size and digest.
func blob(t *testing.T, layout string, d oci.Descriptor, mediaType string) string {
	path := filepath.Join(layout, "blobs/sha256", d.Digest.Encoded())
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, mediaType, d.MediaType)
	assert.Equal(t, d.Digest, digest.FromBytes(content))
	assert.Equal(t, d.Size, int64(len(content)))
	return path
}

func jsonOfFile[T any](t *testing.T, path string) (value T) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &value))
	return value
}

// unpackImages checks an OCI archive as a runtime would, and returns the folder with each architecture's files.
func unpackImages(t *testing.T, archive, tag string) map[string]string {
	layout, roots := t.TempDir(), map[string]string{}
	outputOf(t, layout, "tar", "-xf", archive)
	assert.FileExists(t, filepath.Join(layout, "oci-layout"))
	named := jsonOfFile[oci.Index](t, filepath.Join(layout, "index.json")).Manifests
	require.Len(t, named, 1)
	assert.Equal(t, tag, named[0].Annotations["org.opencontainers.image.ref.name"])

	for _, entry := range jsonOfFile[oci.Index](t, blob(t, layout, named[0], oci.MediaTypeImageIndex)).Manifests {
		image := jsonOfFile[oci.Manifest](t, blob(t, layout, entry, oci.MediaTypeImageManifest))
		require.Len(t, image.Layers, 1)
		c, layer := jsonOfFile[oci.Image](t, blob(t, layout, image.Config, oci.MediaTypeImageConfig)), blob(t, layout, image.Layers[0], oci.MediaTypeImageLayerGzip)
		assert.Equal(t, "linux/"+c.Architecture, entry.Platform.OS+"/"+entry.Platform.Architecture)
		assert.Equal(t, "linux", c.OS)
		assert.Equal(t, "1000:1000", c.Config.User)
		assert.Equal(t, []string{"PATH=/usr/bin"}, c.Config.Env)
		assert.Equal(t, []string{"bobbin"}, c.Config.Entrypoint)
		assert.Equal(t, []digest.Digest{digest.FromString(outputOf(t, layout, "gzip", "-dc", layer))}, c.RootFS.DiffIDs)
		assert.Regexp(t, `(?m)^-rwxr-xr-x 0/0 .* usr/bin/bobbin$`, outputOf(t, layout, "tar", "-tvzf", layer))
		roots[c.Architecture] = t.TempDir()
		outputOf(t, roots[c.Architecture], "tar", "-xzf", layer)
	}
	return roots
}

func TestImageAndChartHoldTheirFilesAndAreReproducible(t *testing.T) {
	const version = "1.2.3+4.abc"
	pack := func(umask string) (dist string) {
		files, dist := t.TempDir(), t.TempDir()
		outputOf(t, files, "sh", "-ec", "umask "+umask+"; mkdir amd64 arm64; for f in amd64/bobbin arm64/bobbin LICENSE THIRD-PARTY; do echo $f >$f; done")
		written := outputOf(t, "../..", "sh", "-c", "umask "+umask+`; SOURCE_DATE_EPOCH=1700000000 scripts/package-kubernetes "$@"`, "sh", version, files, dist)
		assert.Equal(t, "bobbin_"+version+"_image.tar\nbobbin-"+version+".tgz\n", written)
		return dist
	}
	dist := pack("077")
	outputOf(t, dist, "diff", "-r", ".", pack("002"))

	images := unpackImages(t, filepath.Join(dist, "bobbin_"+version+"_image.tar"), "1.2.3_4.abc")
	require.Len(t, images, 2)
	for arch, root := range images {
		assert.Equal(t, arch+"/bobbin\nLICENSE\nTHIRD-PARTY\n", outputOf(t, root, "cat", "usr/bin/bobbin", "usr/share/doc/bobbin/LICENSE", "usr/share/doc/bobbin/THIRD-PARTY"))
	}

	outputOf(t, dist, "tar", "-xzf", "bobbin-"+version+".tgz")
	assert.Contains(t, outputOf(t, dist, "cat", "bobbin/Chart.yaml"), fmt.Sprintf("\nversion: %q\nappVersion: %[1]q\n", version))
	outputOf(t, "../..", "diff", "-r", "--exclude=Chart.yaml", "--exclude=LICENSE", "deploy/helm/bobbin", filepath.Join(dist, "bobbin"))
}

// A clone lacks what was never committed, and the binary must not need the clone.
func TestBinaryBuiltFromACloneRunsTheDemo(t *testing.T) {
	long(t)
	origin, err := filepath.Abs("../..")
	require.NoError(t, err)
	clone, binary := t.TempDir(), filepath.Join(t.TempDir(), "bobbin")
	outputOf(t, clone, "git", "clone", "file://"+origin, ".")
	outputOf(t, clone, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", binary, "./cmd/bobbin")
	require.NoError(t, os.RemoveAll(clone))
	runsTheDemo(t, binary)
}

// The executor is this machine's own, since Debian's qemu-user lets no process become the reaper of its descendants.
func TestARM64SchedulerRunsAJobUnderEmulation(t *testing.T) {
	needsMesos(t)
	long(t)
	dir := t.TempDir()
	program, wrapper := filepath.Join(dir, "arm64"), filepath.Join(dir, "bobbin")
	outputOf(t, "../..", "env", "GOARCH=arm64", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", program, "./cmd/bobbin")
	require.NoError(t, os.WriteFile(wrapper, fmt.Appendf(nil, "#!/bin/sh\nexec qemu-aarch64 %s \"$@\"\n", program), 0o755))

	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "nmInstances: {zero: 1}"})
	r.rewrite(r.ConfigFile, "executor: {", "executor: {binary: "+binary+", ")
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	r.UseBinary(wrapper)
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	assert.Len(t, r.processes("qemu-aarch64"), 1)
	r.wordCount(2, 1)
	r.awaitOverheadOnly(1)
}
