package locktest

import (
	"context"
	"errors"
	"sync"
	"testing"
)

// A Holder is a call that stays inside its lock until it is told to finish.
type Holder struct {
	Ctx    context.Context
	Finish func() error
}

// Hold starts call, and returns once it is inside.
func Hold(t *testing.T, call func(inside func(context.Context) error) error) Holder {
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
		h := Holder{ctx, sync.OnceValue(func() error { close(leave); return <-done })}
		t.Cleanup(func() { _ = h.Finish() })
		return h
	case err := <-done:
		t.Fatalf("did not get the lock: %v", err)
		return Holder{}
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Check is Must for goroutines.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// Is wants an error that wraps another.
func Is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("error is %v, want %v", err, want)
	}
}

// Equal wants a value.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Recovered gives the message that fn panics with.
func Recovered(fn func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	fn()
	return ""
}
