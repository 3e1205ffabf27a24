// Package wire holds our .proto files against tables that were made from the
// descriptors of Mesos and Hadoop. A wrong number or type would not fail on the
// wire: the peer would skip the field, or read another.
package wire

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	_ "github.com/bobbin-project/bobbin/internal/cluster/mesos/agentpb"
	_ "github.com/bobbin-project/bobbin/internal/cluster/mesos/executorpb"
	_ "github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	_ "github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	_ "github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	_ "github.com/bobbin-project/bobbin/yarnproto"
)

const checkout = "../.."

func TestMessagesMatchUpstream(t *testing.T) {
	for family, sources := range map[string][]string{"mesos": {"internal/cluster/mesos"}, "yarn": {"yarnproto", "internal/hadoop/ipc"}} {
		t.Run(family, func(t *testing.T) {
			upstream := readTable(t, filepath.Join(checkout, "../shared", family, "fields.tsv"))
			if family == "mesos" { // whose table leaves out include/mesos/v1/agent/agent.proto
				maps.Copy(upstream, readTable(t, "testdata/agent.tsv"))
			}
			if family == "yarn" { // whose table leaves out yarn_security_token.proto
				maps.Copy(upstream, readTable(t, "testdata/token.tsv"))
			}
			ours := table{}
			for _, dir := range sources {
				for _, file := range compiled(t, dir) {
					ours.add(file)
				}
			}
			require.NotEmpty(t, ours)

			for member, got := range ours {
				if want, ok := upstream[member]; assert.True(t, ok, "%v is not upstream", member) {
					assert.Equal(t, want, got, "%v", member)
				}
			}
			t.Logf("checked %d fields and enum values", len(ours))
		})
	}
}

// compiled returns the descriptor of each .proto file below a folder of the checkout.
func compiled(t *testing.T, dir string) (files []protoreflect.FileDescriptor) {
	require.NoError(t, fs.WalkDir(os.DirFS(checkout), dir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".proto" {
			file, err := protoregistry.GlobalFiles.FindFileByPath(path)
			require.NoError(t, err, "import the package of %s in this test", path)
			files = append(files, file)
		}
		return err
	}))
	return files
}

// A table describes each field of a message and each value of an enum.
type table map[member]shape

type member struct{ Owner, Name string }

type shape struct{ Number, Label, Type, Default string }

func readTable(t *testing.T, path string) table {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is absent", path)
	}
	require.NoError(t, err)

	rows := table{}
	for line := range strings.Lines(string(text)) {
		c := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		require.GreaterOrEqual(t, len(c), 6, "%s: %q", path, line)
		rows[member{c[0], c[1]}] = shape{c[2], c[3], c[4], c[5]}
	}
	return rows
}

// A scope is a file or a message.
type scope interface {
	Enums() protoreflect.EnumDescriptors
	Messages() protoreflect.MessageDescriptors
}

func (t table) add(s scope) {
	for i := range s.Enums().Len() {
		enum := s.Enums().Get(i)
		for j := range enum.Values().Len() {
			value := enum.Values().Get(j)
			t[member{upstreamName(enum), string(value.Name())}] = shape{strconv.Itoa(int(value.Number())), "value", "enum", ""}
		}
	}
	for i := range s.Messages().Len() {
		message := s.Messages().Get(i)
		for j := range message.Fields().Len() {
			field := message.Fields().Get(j)
			t[member{upstreamName(message), string(field.Name())}] = shapeOf(field)
		}
		t.add(message)
	}
}

func shapeOf(field protoreflect.FieldDescriptor) shape {
	kind := field.Kind().String()
	switch {
	case field.Message() != nil:
		kind = upstreamName(field.Message())
	case field.Enum() != nil:
		kind = upstreamName(field.Enum())
	}
	fallback := protodesc.ToFieldDescriptorProto(field).GetDefaultValue()
	return shape{strconv.Itoa(int(field.Number())), field.Cardinality().String(), kind, fallback}
}

// upstreamName drops the prefix that keeps our Hadoop packages apart from an HDFS client's.
func upstreamName(d protoreflect.Descriptor) string {
	return strings.TrimPrefix(string(d.FullName()), "bobbin.")
}
