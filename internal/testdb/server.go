package testdb

import (
	"errors"
	"os"
)

// openServer gives the DSN of the server that tests run on, and a function that lets go of it.
func openServer() (dsn string, release func() error, err error) {
	dsn = os.Getenv("SHOP_TEST_DSN")
	if dsn == "" {
		return "", nil, errors.New("set SHOP_TEST_DSN")
	}
	return dsn, func() error { return nil }, nil
}
