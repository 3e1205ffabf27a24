package kubeapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Apply creates or updates the objects of a YAML stream, in order, as `kubectl apply --server-side
// --force-conflicts` does. It stops at the first that fails. An object of a namespaced kind must
// name its namespace, because Apply does not ask the server which kinds those are.
func (c *Client) Apply(ctx context.Context, manifests []byte) error {
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		var object unstructured.Unstructured
		switch err := documents.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("read the manifests: %w", err)
		case len(object.Object) == 0:
			continue // The document has only comments.
		}
		if err := c.apply(ctx, &object); err != nil {
			return fmt.Errorf("apply %s %q: %w", cmp.Or(object.GetKind(), "the object"), object.GetName(), err)
		}
	}
}

func (c *Client) apply(ctx context.Context, object *unstructured.Unstructured) error {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	if resource.Resource == "" || resource.Version == "" || object.GetName() == "" {
		return errors.New("it needs apiVersion, kind and metadata.name")
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	return c.Core.Patch(types.ApplyPatchType).AbsPath(root, resource.Group, resource.Version).
		NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").Resource(resource.Resource).Name(object.GetName()).
		Param("fieldManager", "bobbin").Param("force", "true").Body(body).Do(ctx).Error()
}
