package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
)

const commandMB = 1024

// submit returns the ID of a new application, whose AM is only a shell command.
func (s *site) submit(command string, memoryMB int) string {
	var created struct {
		ID string `json:"application-id"`
	}
	require.NoError(s.b, json.Unmarshal(s.askRM(http.MethodPost, "/apps/new-application", ""), &created))
	s.askRM(http.MethodPost, "/apps", fmt.Sprintf(`{"application-id": %q, "application-name": "probe", "application-type": "probe", "max-app-attempts": 1,
		"am-container-spec": {"commands": {"command": %q}}, "resource": {"memory": %d, "vCores": 1}}`, created.ID, command, memoryMB))
	return created.ID
}

// warmRM asks for a page until the RM's JVM has compiled what serves it, as a site's has.
func (s *site) warmRM(path string) {
	for range 2000 {
		s.askRM(http.MethodGet, path, "")
	}
}

func (s *site) askRM(method, path, body string) []byte {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	request, err := http.NewRequestWithContext(s.ctx, method, s.Hadoop.WebURL()+"/ws/v1/cluster"+path+separator+"user.name=probe", strings.NewReader(body))
	require.NoError(s.b, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.b, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(s.b, err)
	require.Less(s.b, response.StatusCode, 300, "%s", answer)
	return answer
}
