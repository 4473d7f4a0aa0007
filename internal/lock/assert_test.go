package lock

import (
	"context"
	"errors"
	"sync"
	"testing"
)

var errWork = errors.New("the work failed")

func nothing(context.Context) error { return nil }

// A holder is a call that stays inside its lock until it is told to finish.
type holder struct {
	ctx    context.Context
	finish func() error
}

func hold(t *testing.T, call func(inside func(context.Context) error) error) holder {
	t.Helper()
	entered, leave, done := make(chan context.Context), make(chan struct{}), make(chan error, 1)
	go func() {
		done <- call(func(ctx context.Context) error {
			entered <- ctx
			<-leave
			return nil
		})
	}()
	select {
	case ctx := <-entered:
		h := holder{ctx, sync.OnceValue(func() error { close(leave); return <-done })}
		t.Cleanup(func() { _ = h.finish() })
		return h
	case err := <-done:
		t.Fatalf("did not get the lock: %v", err)
		return holder{}
	}
}

func (n *node) hold(t *testing.T, name string, opts Options) holder {
	t.Helper()
	return hold(t, func(inside func(context.Context) error) error { return n.Do(t.Context(), name, opts, inside) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// check is must for goroutines.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("error is %v, want %v", err, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func recovered(fn func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	fn()
	return ""
}
