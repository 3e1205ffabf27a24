package kubelet

import (
	"context"
	"encoding/json"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
)

// Token asks the API server for a token of the service account.
func Token(ctx context.Context, client *kubeapi.Client, namespace, account string, spec authenticationv1.TokenRequestSpec) (string, error) {
	request := authenticationv1.TokenRequest{Spec: spec}
	body, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	result := client.Core.Post().Namespace(namespace).Resource("serviceaccounts").Name(account).SubResource("token").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return "", fmt.Errorf("get a token of %s/%s: %w", namespace, account, err)
	}
	body, _ = result.Raw() // Its error is the one above.
	err = json.Unmarshal(body, &request)
	return request.Status.Token, err
}

// WriteKubeconfig writes the config's server and credentials to a file that only this user can read.
func WriteKubeconfig(path string, config *rest.Config, namespace string) error {
	const name = "local-kubernetes"
	text, err := clientcmd.Write(api.Config{
		Clusters: map[string]*api.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*api.AuthInfo{name: {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken, TokenFile: config.BearerTokenFile,
		}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return writeFile(path, text, 0o600)
}
