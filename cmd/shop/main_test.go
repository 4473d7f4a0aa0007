package main

import (
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
)

func TestMain(m *testing.M) { shoptest.Main(m) }
