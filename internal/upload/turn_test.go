package upload

import (
	"context"
	"errors"
	"testing"
)

func TestOneFileIsReadAtATime(t *testing.T) {
	done, err := takeTurn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	// An empty Queue would panic if it went on to read.
	if _, err := (Queue{}).Add(gone, "a.csv", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an upload: %v", err)
	}
	if _, err := (Queue{}).Preview(gone, Upload{}, Choices{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a preview: %v", err)
	}
}
