package schema

import (
	"testing"
	"time"
)

var Apply = apply

func ReportEvery(t *testing.T, every time.Duration) {
	was := reportEvery
	reportEvery = every
	t.Cleanup(func() { reportEvery = was })
}
