package guest

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/usercache"
)

//go:embed image.sh
var imageScript string

// Image is the folder of a Debian that qemu can boot.
type Image string

// BuildImage returns the image in the user's cache. The first time it runs debootstrap, which needs root or sudo.
func BuildImage(ctx context.Context, log logrus.FieldLogger) (Image, error) {
	sum := sha256.Sum256([]byte(imageScript))
	dir, err := usercache.Dir(ctx, log, fmt.Sprintf("guest-%x", sum[:4]), func(dir string) error {
		log.Info("Building the guest's Debian in the user's cache (about 2 GB, once)")
		args := []string{"bash", "-c", imageScript, "image.sh", dir, fmt.Sprint(os.Getuid())}
		if os.Getuid() != 0 {
			args = append([]string{"sudo"}, args...)
		}
		if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("build the guest's image: %w\n%s", err, out)
		}
		return nil
	})
	return Image(dir), err
}

// JavaLayer is a tar file of the guest's programs, with Java 17 and the users hadoop, alice and bob.
func (i Image) JavaLayer() string { return i.path("java.tar") }

func (i Image) path(name string) string { return filepath.Join(string(i), name) }
