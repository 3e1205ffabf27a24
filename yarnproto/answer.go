package yarnproto

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc"
)

// maxBody is far above the list of 10,000 nodes, or of as many applications with their requests.
var maxBody int64 = 512 << 20

// maxSmallBody is for the answers of NodeManagers, of which many are read at once, and of
// ApplicationMasters, which a job writes. It holds over 100,000 applications or settings.
const maxSmallBody = 16 << 20

// lenient takes whatever text a job has put into an answer, and matches Java's names with Go's.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true))

// An answer comes from a daemon's web port. Its body is read as a stream, since jobs
// decide how long it is.
type answer struct {
	target string // It is the URL, without its query.
	code   int
	status string
	body   *bufio.Reader
}

// fetch gives take the answer to a GET, up to limit bytes. Its errors leave it to the caller to name the URL.
func fetch(ctx context.Context, client *http.Client, target url.URL, query url.Values, accept string, limit int64, take func(answer) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", accept)
	return exchange(client, request, limit, take)
}

// exchange is like fetch, for any request.
func exchange(client *http.Client, request *http.Request, limit int64, take func(answer) error) error {
	target := *request.URL
	target.RawQuery = ""
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()

	body := bufio.NewReader(http.MaxBytesReader(nil, response.Body, limit))
	if err = take(answer{target.String(), response.StatusCode, response.Status, body}); err == nil {
		_, _ = body.Discard(4 << 10) // A connection serves again only if its answer is read to the end.
	}
	if errors.Is(err, errLarge) { // The reader has broken off, which is no fault of the daemon.
		return nil
	}
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return fmt.Errorf("the answer is over the limit of %d MiB: see that this is the web address of a YARN daemon", limit>>20)
	}
	return err
}

// decode reads the member named root into value, or returns why the answer has none.
func (a answer) decode(root string, value any) error {
	// A standby that knows of no active ResourceManager says so in plain text, even with 200.
	start, err := a.body.Peek(120)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	line, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	unexpected := fmt.Errorf("unexpected answer: %s: %q", a.status, line)

	decoder := jsontext.NewDecoder(&clipper{from: a.body}, lenient)
	token, err := decoder.ReadToken()
	if _, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed || errors.Is(err, io.EOF) || err == nil && token.Kind() != '{' {
		return unexpected
	}
	for err == nil {
		switch token, err = decoder.ReadToken(); {
		case err != nil:
		case token.Kind() == '}':
			return unexpected
		case token.String() == "RemoteException":
			return decodeException(decoder)
		case token.String() != root || a.code != http.StatusOK:
			err = decoder.SkipValue()
		case decoder.PeekKind() == '"': // "" is one of Jersey's spellings of an empty object
			return nil
		default:
			return json.UnmarshalDecode(decoder, value)
		}
	}
	return err
}

func decodeException(decoder *jsontext.Decoder) error {
	var thrown struct{ JavaClassName, Message string }
	if err := json.UnmarshalDecode(decoder, &thrown); err != nil {
		return err
	}
	return &ipc.Exception{Class: thrown.JavaClassName, Message: thrown.Message}
}

// forEach has next read each element of a JSON array. For an array, some versions of
// Hadoop write its only element, or null.
func forEach(decoder *jsontext.Decoder, next func() error) error {
	switch decoder.PeekKind() {
	case 'n':
		return decoder.SkipValue()
	case '[':
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() != ']' {
			err = next()
		}
		if err == nil {
			_, err = decoder.ReadToken()
		}
		return err
	}
	return next()
}

// forEachAs gives take each element of a JSON array, and keeps none.
func forEachAs[T any](decoder *jsontext.Decoder, take func(T)) error {
	return forEach(decoder, func() error {
		var element T
		err := json.UnmarshalDecode(decoder, &element)
		if err == nil {
			take(element)
		}
		return err
	})
}

// A list is a JSON array in any spelling that forEach knows.
type list[T any] []T

func (l *list[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return forEachAs(decoder, func(element T) { *l = append(*l, element) })
}
