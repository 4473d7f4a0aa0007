package store

import (
	"database/sql/driver"
	"errors"
	"testing"
)

func TestConnectionLeavesWithThePrimary(t *testing.T) {
	c := new(cluster)
	for _, primary := range []int32{1, noHost} {
		c.primary.Store(primary)
		if err := (memberConn{cluster: c, host: 0}).ResetSession(t.Context()); !errors.Is(err, driver.ErrBadConn) {
			t.Errorf("with host %d as the primary, a connection to host 0 gave %v", primary, err)
		}
	}
}
