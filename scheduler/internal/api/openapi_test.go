package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

var description = sync.OnceValue(func() *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err != nil {
		panic(err)
	}
	return doc
})

type operation struct {
	method, path string
	*openapi3.Operation
}

func operations() (all []operation) {
	for _, path := range slices.Sorted(maps.Keys(description().Paths.Map())) {
		for method, op := range description().Paths.Value(path).Operations() {
			all = append(all, operation{method, path, op})
		}
	}
	return all
}

// example is the path, for a rig that is busy.
func (op operation) example() string {
	return strings.NewReplacer("applications/{id}", "applications/application_1_0001", "{id}", "nm.small.up", "services/{name}", "services/history", "{name}", "small", "{source}", "etl", "{host}", "agent-1", "{digest}", "0").Replace(op.path)
}

func (op operation) query() (names []string) {
	for _, p := range op.Parameters {
		if p.Value.In == openapi3.ParameterInQuery {
			names = append(names, p.Value.Name)
		}
	}
	return names
}

var describedRoutes = sync.OnceValues(func() (routers.Router, error) { return gorillamux.NewRouter(description()) })

func holdAgainstDescription(t *testing.T, request *http.Request, answer *httptest.ResponseRecorder) {
	t.Helper()
	router, err := describedRoutes()
	require.NoError(t, err)
	route, _, err := router.FindRoute(request)
	if err != nil || strings.Contains(request.URL.RawPath, "%") {
		return
	}
	responses := route.Operation.Responses
	response := responses.Status(answer.Code)
	if answer.Code >= http.StatusBadRequest {
		response = responses.Default()
	}
	require.NotNil(t, response, "%s %s answers %d", route.Method, route.Path, answer.Code)
	if len(response.Value.Content) == 0 {
		assert.Empty(t, answer.Body.String())
		return
	}
	kind := answer.Header().Get("Content-Type")
	content := response.Value.Content.Get(kind)
	require.NotNil(t, content, "%s %s answers %d with %s", route.Method, route.Path, answer.Code, kind)
	if kind == "application/json" {
		var body any
		require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &body))
		assert.NoError(t, content.Schema.Value.VisitJSON(body), "%s %s", route.Method, route.Path)
	}
}

func TestDescriptionIsValidAndServed(t *testing.T) {
	assert.NoError(t, description().Validate(t.Context()))
	assert.Equal(t, openAPI, newRig(t, "").call(http.MethodGet, v1+"openapi.yaml", "").Body.Bytes())
}

func TestDescriptionHasEachRouteAndNoOther(t *testing.T) {
	served := newRig(t, "").api.routes()
	maps.Copy(served, new(Front).routes())
	described := each(operations(), func(op operation) string {
		return strings.TrimSuffix(op.method+" "+op.path+"?"+strings.Join(op.query(), "&"), "?")
	})
	assert.ElementsMatch(t, described, slices.Collect(maps.Keys(served)))
}

func TestDescriptionHasEachFieldAndNoOther(t *testing.T) {
	types := map[string]any{
		"Error": apiv1.Error{}, "Status": apiv1.Status{}, "Role": apiv1.Role{}, "Caller": apiv1.Caller{}, "SignIn": apiv1.SignIn{}, "Log": apiv1.Log{}, "Config": apiv1.Config{}, "Change": apiv1.Change{},
		"Flex": apiv1.Flex{}, "Drain": apiv1.Drain{}, "Restart": apiv1.Restart{}, "Teardown": apiv1.Teardown{}, "NewEstimate": apiv1.NewEstimate{},
		"SamplePage": apiv1.Page[apiv1.Sample]{}, "WaitPage": apiv1.Page[apiv1.Wait]{}, "NodePage": apiv1.Page[apiv1.Node]{},
		"ContainerPage": apiv1.Page[apiv1.Container]{}, "LeasePage": apiv1.Page[apiv1.Lease]{}, "ProfilePage": apiv1.Page[apiv1.Profile]{},
		"ServicePage": apiv1.Page[apiv1.Service]{}, "ExecutorPage": apiv1.Page[apiv1.Executor]{},
		"EstimatePage": apiv1.Page[apiv1.Estimate]{}, "EventPage": apiv1.Page[apiv1.Event]{},
		"ApplicationPage": apiv1.Page[apiv1.Application]{}, "Report": apiv1.Report{}, "Savings": apiv1.Savings{}, "HistoryPart": apiv1.HistoryPart{},
		"MyriadFlexUp": flexUpBody{}, "MyriadFlexDown": flexDownBody{}, "MyriadService": serviceBody{},
	}
	schemas, unmatched := description().Components.Schemas, map[*openapi3.Schema]string{}
	for name, schema := range schemas {
		unmatched[schema.Value] = name
	}
	for name, value := range types {
		holdType(t, name, reflect.TypeOf(value), schemas[name].Value, unmatched)
	}
	assert.ElementsMatch(t, []string{"MyriadState", "MyriadConfig"}, slices.Collect(maps.Values(unmatched)), "their shapes have tests of their own")
}

func holdType(t *testing.T, at string, typ reflect.Type, schema *openapi3.Schema, unmatched map[*openapi3.Schema]string) {
	if len(schema.AllOf) == 1 {
		schema = schema.AllOf[0].Value
	}
	delete(unmatched, schema)
	switch kind := typ.Kind(); {
	case typ == reflect.TypeFor[instances]():
		assert.Len(t, schema.OneOf, 2, at)
	case typ == reflect.TypeFor[time.Time]():
		assert.Equal(t, "date-time", schema.Format, at)
	case typ == reflect.TypeFor[[]byte]():
		assert.Equal(t, "byte", schema.Format, at)
	case typ == reflect.TypeFor[resource.Counts]():
		holdType(t, at, reflect.TypeFor[map[string]int64](), schema, unmatched)
	case kind == reflect.Pointer:
		holdType(t, at, typ.Elem(), schema, unmatched)
	case kind == reflect.Slice:
		holdType(t, at+"[]", typ.Elem(), schema.Items.Value, unmatched)
	case kind == reflect.Map:
		holdType(t, at+"{}", typ.Elem(), schema.AdditionalProperties.Schema.Value, unmatched)
	case kind == reflect.Struct:
		require.ElementsMatch(t, fieldsOf(typ), slices.Collect(maps.Keys(schema.Properties)), at)
		for _, field := range reflect.VisibleFields(typ) {
			name, _, omitted := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				continue
			}
			holdType(t, at+"."+name, field.Type, schema.Properties[name].Value, unmatched)
			if !strings.HasPrefix(at, "Myriad") {
				assert.Equal(t, !omitted, slices.Contains(schema.Required, name), "%s.%s is required", at, name)
			}
		}
	default:
		names := map[reflect.Kind]string{reflect.Bool: "boolean", reflect.String: "string", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number"}
		assert.True(t, schema.Type.Is(names[kind]), at)
	}
}
