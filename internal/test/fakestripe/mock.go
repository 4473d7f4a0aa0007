package fakestripe

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/stripe/stripe-mock/embedded"
	"github.com/stripe/stripe-mock/server"
	"github.com/stripe/stripe-mock/spec"
)

// mock is stripe-mock for the objects that the fake has. Building validators for all others would take seconds.
var mock = sync.OnceValues(func() (*server.StubServer, error) {
	fixtures, badFixtures := server.LoadFixtures(embedded.OpenAPIFixtures, "")
	api, badSpec := server.LoadSpec(embedded.OpenAPISpec, "")
	if err := cmp.Or(badFixtures, badSpec); err != nil {
		return nil, err
	}
	maps.DeleteFunc(api.Paths, func(path spec.Path, _ map[spec.HTTPVerb]*spec.Operation) bool {
		object, _, _ := strings.Cut(strings.TrimPrefix(string(path), "/v1/"), "/")
		return object != "checkout" && object != "refunds" && object != "disputes" && object != "events"
	})
	return server.NewStubServer(fixtures, api, false, false)
})

// validating lets one request at a time into the mock, which was not written for more.
var validating sync.Mutex

func validate(r *http.Request, body []byte) error {
	stub, err := mock()
	if err != nil {
		return err
	}
	request, verdict := r.Clone(r.Context()), httptest.NewRecorder()
	request.Body = io.NopCloser(bytes.NewReader(body))
	validating.Lock()
	defer validating.Unlock()
	if stub.HandleRequest(verdict, request); verdict.Code != http.StatusOK {
		return fmt.Errorf("stripe-mock answers %d: %s", verdict.Code, verdict.Body)
	}
	return nil
}

// number reads a field that the mock has validated. One that is absent is 0.
func number(form url.Values, field string) int64 {
	n, _ := strconv.ParseInt(form.Get(field), 10, 64)
	return n
}
