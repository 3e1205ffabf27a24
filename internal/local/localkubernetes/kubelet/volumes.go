package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// makeFolder moves the files of an earlier pod of the same name aside.
func (p *pod) makeFolder() error {
	if err := os.Rename(p.dir, fmt.Sprint(p.dir, "_", time.Now().UnixNano())); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Mkdir(p.dir, 0o755)
}

// writeVolumes makes a folder for each volume, or brings it up to date.
func (p *pod) writeVolumes() error {
	for _, volume := range p.first.Spec.Volumes {
		if err := p.writeVolume(filepath.Join(p.dir, volume.Name), volume.VolumeSource); err != nil {
			return fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

func (p *pod) writeVolume(dir string, v corev1.VolumeSource) error {
	var sources []corev1.VolumeProjection
	var mode *int32
	switch {
	case v.HostPath != nil:
		return link(dir, v.HostPath)
	case v.Secret != nil:
		name := corev1.LocalObjectReference{Name: v.Secret.SecretName}
		sources, mode = []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: name, Items: v.Secret.Items, Optional: v.Secret.Optional}}}, v.Secret.DefaultMode
	case v.ConfigMap != nil:
		name := v.ConfigMap.LocalObjectReference
		sources, mode = []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: name, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional}}}, v.ConfigMap.DefaultMode
	case v.Projected != nil:
		sources, mode = v.Projected.Sources, v.Projected.DefaultMode
	case v.EmptyDir == nil:
		return errors.New("local-kubernetes has only emptyDir, hostPath, secret, configMap and projected volumes")
	}
	err := os.MkdirAll(dir, 0o755)
	for _, source := range sources {
		err = cmp.Or(err, p.project(dir, source, mode))
	}
	return err
}

func link(dir string, host *corev1.HostPathVolumeSource) error {
	if *host.Type == corev1.HostPathDirectoryOrCreate {
		if err := os.MkdirAll(host.Path, 0o755); err != nil {
			return err
		}
	}
	if err := os.Symlink(host.Path, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// project writes the files of one source.
func (p *pod) project(dir string, source corev1.VolumeProjection, mode *int32) (err error) {
	data := map[string]string{}
	var items []corev1.KeyToPath
	var optional *bool
	switch {
	case source.Secret != nil:
		items, optional = source.Secret.Items, source.Secret.Optional
		data, err = p.secret(source.Secret.Name, optional)
	case source.ConfigMap != nil:
		items, optional = source.ConfigMap.Items, source.ConfigMap.Optional
		data, err = p.configMap(source.ConfigMap.Name, optional)
	case source.ServiceAccountToken != nil:
		data[source.ServiceAccountToken.Path], err = p.token(source.ServiceAccountToken)
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			if data[item.Path], err = p.field(item.FieldRef); err != nil {
				break
			}
		}
	default:
		err = errors.New("local-kubernetes projects only secret, configMap, serviceAccountToken and downwardAPI")
	}
	if err != nil {
		return err
	}
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		if value, found := data[item.Key]; found {
			err = cmp.Or(err, writeFile(filepath.Join(dir, item.Path), []byte(value), fs.FileMode(*cmp.Or(item.Mode, mode))))
		} else if !isTrue(optional) {
			return fmt.Errorf("couldn't find key %s", item.Key)
		}
	}
	return err
}

func (p *pod) token(source *corev1.ServiceAccountTokenProjection) (string, error) {
	spec := authenticationv1.TokenRequestSpec{
		ExpirationSeconds: source.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.first.Name, UID: p.first.UID},
	}
	if source.Audience != "" {
		spec.Audiences = []string{source.Audience}
	}
	return Token(p.stopping, p.k.client, p.first.Namespace, p.first.Spec.ServiceAccountName, spec)
}

func (p *pod) secret(name string, optional *bool) (map[string]string, error) {
	secret, err := p.k.client.Secrets(p.first.Namespace).Get(p.stopping, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	return asText(secret.Data), nil
}

func (p *pod) configMap(name string, optional *bool) (map[string]string, error) {
	configMap, err := p.k.client.ConfigMaps(p.first.Namespace).Get(p.stopping, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	data := asText(configMap.BinaryData)
	maps.Copy(data, configMap.Data)
	return data, nil
}

func asText(data map[string][]byte) map[string]string {
	text := map[string]string{}
	for key, value := range data {
		text[key] = string(value)
	}
	return text
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && isTrue(optional) {
		return nil
	}
	return err
}

func isTrue(b *bool) bool { return b != nil && *b }

// writeFile lets no reader see a part of the file.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "..")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}
